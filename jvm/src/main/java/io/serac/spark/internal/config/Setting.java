package io.serac.spark.internal.config;

import io.serac.spark.internal.catalyst.Scala;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.SparkSession;

/**
 * One {@code spark.serac.*} key, with its default and its parser. docs/configuration.md describes
 * every setting.
 */
public record Setting<T>(String key, T defaultValue, String expected, Function<String, T> parser) {
  private static final String PREFIX = "spark.serac.";
  private static final List<String> KEYS = new ArrayList<>();

  public static final Setting<Boolean> ENABLED = flag("enabled", true);
  public static final Setting<Boolean> READ = flag("read.enabled", true);
  public static final Setting<Boolean> WRITE = flag("write.enabled", true);
  public static final Setting<Boolean> PROCEDURES = flag("procedures.enabled", true);
  public static final Setting<Boolean> FILTER = flag("filter.enabled", true);
  public static final Setting<Boolean> PROJECT = flag("project.enabled", true);
  public static final Setting<Boolean> AGGREGATE = flag("aggregate.enabled", true);
  public static final Setting<Boolean> METADATA = flag("metadataCount.enabled", true);
  public static final Setting<Boolean> LIMIT = flag("limit.enabled", true);
  public static final Setting<Boolean> RUNTIME_FILTER = flag("runtimeFilter.enabled", true);
  public static final Setting<Boolean> PARQUET = flag("parquet.enabled", true);
  public static final Setting<Boolean> VARIANT = flag("variant.enabled", true);
  public static final Setting<Boolean> CHANGES = flag("changes.enabled", true);
  public static final Setting<Boolean> STREAM = flag("stream.enabled", true);
  public static final Setting<Boolean> COMET = flag("comet.enabled", true);
  public static final Setting<Boolean> BATCH_WRITE = flag("batchWrite.enabled", true);
  public static final Setting<Boolean> MERGE_FILTER = flag("mergeFilter.enabled", true);
  public static final Setting<Boolean> FILE_REWRITE = flag("fileRewrite.enabled", true);
  public static final Setting<Boolean> SHUFFLE = flag("shuffle.enabled", true);
  public static final Setting<Boolean> SORT = flag("sort.enabled", true);
  public static final Setting<Boolean> POSITION_FILES = flag("positionDeletes.enabled", true);
  public static final Setting<Boolean> DELTA_WRITE = flag("deltaWrite.enabled", true);
  public static final Setting<Boolean> DELTA_VECTORS = flag("deltaVectors.enabled", true);
  public static final Setting<Boolean> DELTA_LOG = flag("deltaLog.enabled", true);
  public static final Setting<Strictness> STRICT =
      of(
          "strict",
          Strictness.FALSE,
          "true, false or all",
          text -> Strictness.valueOf(text.toUpperCase(Locale.ROOT)));
  public static final Setting<Boolean> RETRY_ON_STOCK = flag("retryOnStock", false);
  public static final Setting<Boolean> UNTESTED_VERSIONS = flag("allowUntestedVersions", false);
  public static final Setting<Boolean> LOCAL_IO = flag("io.local.enabled", true);
  public static final Setting<Boolean> DIRECT_IO = flag("io.direct.enabled", false);
  public static final Setting<Integer> BATCH_SIZE = count("batchSize", 32_768);
  public static final Setting<Integer> RUNTIME_FILTER_MIN_ROWS =
      count("runtimeFilter.minRows", 1_000_000);
  public static final Setting<Integer> FILES_PER_COMMIT = count("convert.filesPerCommit", 1000);
  public static final Setting<String> INCLUDED = of("tables.include", "*", "names", text -> text);
  public static final Setting<String> EXCLUDED = of("tables.exclude", "", "names", text -> text);

  /** The native memory budget. Zero stands for the default, which only an executor can work out. */
  public static final Setting<Long> MEMORY =
      of(
          "memory.max",
          0L,
          "a size such as 512m",
          text -> within(JavaUtils.byteStringAsBytes(text), Long.MAX_VALUE));

  /** Which fallbacks fail a statement. The names are the values of {@link #STRICT}. */
  public enum Strictness {
    /** None. */
    FALSE,
    /** Those of Iceberg's and Delta's scans, and of Iceberg's writes. */
    TRUE,
    /** Also those of all other native paths. */
    ALL
  }

  public T in(SparkSession session) {
    return parse(session.conf().get(key, ""));
  }

  public T parse(String text) {
    try {
      return text.isBlank() ? defaultValue : parser.apply(text.trim());
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          key + " is '" + text.trim() + "', expected " + expected, e);
    }
  }

  /** Warns about each {@code spark.serac.*} key in the session that is not a known setting. */
  static void checkKeys(SparkSession session) {
    Scala.toJava(session.conf().getAll().keys().toList()).stream()
        .filter(
            key -> key.regionMatches(true, 0, PREFIX, 0, PREFIX.length()) && !KEYS.contains(key))
        .forEach(
            key ->
                Warnings.once(
                    "The setting "
                        + key
                        + " is unknown and has no effect. Did you mean "
                        + nearest(key)
                        + "?"));
  }

  private static String nearest(String key) {
    return Collections.min(
        KEYS,
        Comparator.comparing(known -> LevenshteinDistance.getDefaultInstance().apply(key, known)));
  }

  private static Setting<Boolean> flag(String name, boolean defaultValue) {
    return of(
        name,
        defaultValue,
        "true or false",
        text ->
            switch (text.toLowerCase(Locale.ROOT)) {
              case "true" -> true;
              case "false" -> false;
              default -> throw new IllegalArgumentException(text);
            });
  }

  private static Setting<Integer> count(String name, int defaultValue) {
    return of(
        name,
        defaultValue,
        "a number from 1 to 1048576",
        text -> (int) within(Long.parseLong(text), 1 << 20));
  }

  private static <T> Setting<T> of(
      String name, T defaultValue, String expected, Function<String, T> parser) {
    KEYS.add(PREFIX + name);
    return new Setting<>(PREFIX + name, defaultValue, expected, parser);
  }

  private static long within(long value, long max) {
    if (value < 1 || value > max) {
      throw new IllegalArgumentException(value + " is out of range");
    }
    return value;
  }
}
