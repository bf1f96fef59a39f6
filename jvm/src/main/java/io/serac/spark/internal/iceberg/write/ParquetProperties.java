package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.spec.ParquetOptions;
import io.serac.spark.internal.spec.ParquetOptions.Codec;
import io.serac.spark.internal.spec.ParquetOptions.ColumnOptions;
import io.serac.spark.internal.spec.ParquetOptions.PageVersion;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * Translates a table's Parquet properties into options for the native writer.
 *
 * <p>Each property is removed as it is read. If an unsupported one is left over, the write falls
 * back to the stock writer, so no property is silently ignored.
 */
final class ParquetProperties {
  private static final String PREFIX = "write.parquet.";
  private static final String ZSTD_LEVEL = "parquet.compression.codec.zstd.level";
  private static final String ZLIB_LEVEL = "zlib.compress.level";
  private static final String BLOOM_FILTER = PREFIX + "bloom-filter-enabled.column.";
  private static final String BLOOM_FPP = PREFIX + "bloom-filter-fpp.column.";
  private static final String BLOOM_NDV = PREFIX + "bloom-filter-ndv.column.";
  private static final String STATISTICS = PREFIX + "stats-enabled.column.";
  private static final String DICTIONARY = PREFIX + "dict-encoding-enabled.column.";

  /**
   * Properties for which the native writer has only one behaviour, each with the values that ask
   * for that behaviour.
   */
  private static final Map<String, Set<String>> FIXED =
      Map.of(
          PREFIX + "shred-variants", Set.of("false"),
          PREFIX + "bloom-filter-adaptive-enabled", Set.of("false"),
          PREFIX + "row-group-size-track-uncompressed", Set.of("false"));

  /**
   * Properties that change nothing in a file. Iceberg's writer reads none of parquet-java's or
   * PyIceberg's own, and the last one sizes a buffer that only variant shredding uses.
   */
  private static final Set<String> IGNORED =
      Set.of(
          "parquet.compression",
          "parquet.block.size",
          "parquet.block.row.count.limit",
          "parquet.page.size",
          "parquet.writer.version",
          PREFIX + "row-group-limit",
          PREFIX + "variant-inference-buffer-size");

  /** Iceberg 1.10 ignores the page version, and could not read all pages of version 2. */
  private static final boolean KNOWS_PAGE_VERSIONS =
      Arrays.stream(TableProperties.class.getFields())
          .anyMatch(field -> field.getName().equals("PARQUET_PAGE_VERSION"));

  private final Map<String, String> unread = new TreeMap<>();
  private final Schema schema;
  private final Configuration hadoop;

  ParquetProperties(Map<String, String> properties, Schema schema, Configuration hadoop) {
    properties.forEach(
        (key, value) -> {
          if (key.startsWith(PREFIX) || key.startsWith("parquet.") || key.startsWith("zlib.")) {
            unread.put(key, value);
          }
        });
    this.schema = schema;
    this.hadoop = hadoop;
  }

  /** The properties of delete files, under the names that those of data files have. */
  static Map<String, String> ofDeleteFiles(Map<String, String> properties) {
    Map<String, String> own = new HashMap<>(properties);
    own.keySet().removeIf(key -> key.contains(".column.") || key.startsWith(PREFIX + "bloom-"));
    PropertyUtil.propertiesWithPrefix(properties, "write.delete.parquet.")
        .forEach(
            (name, value) -> {
              if (name.contains(".") || name.startsWith("bloom-")) {
                throw refusal("write.delete.parquet." + name, value);
              }
              own.put(PREFIX + name, value);
            });
    return own;
  }

  /** {@code footer} is what a file's key-value metadata has beside the schema. */
  ParquetOptions toOptions(Map<String, String> footer) {
    Map<String, String> metadata = new HashMap<>(footer);
    metadata.put("iceberg.schema", SchemaParser.toJson(schema));
    boolean dictionary = flag("parquet.enable.dictionary", true);
    ParquetOptions options =
        new ParquetOptions(
            codec(),
            pageVersion(),
            positive(PREFIX + "row-group-size-bytes", 128 << 20),
            positive(PREFIX + "row-group-check-min-record-count", 100),
            positive(PREFIX + "row-group-check-max-record-count", 10_000),
            positive(PREFIX + "page-size-bytes", 1 << 20),
            positive(PREFIX + "page-row-limit", 20_000),
            positive(PREFIX + "dict-size-bytes", 2 << 20),
            columns(dictionary),
            new ColumnOptions(dictionary, true, null),
            metadata);
    unread.keySet().removeAll(IGNORED);
    unread.forEach(
        (key, value) -> {
          if (!FIXED.getOrDefault(key, Set.of()).contains(value.toLowerCase(Locale.ROOT))) {
            throw refusal(key, value);
          }
        });
    return options;
  }

  private Codec codec() {
    String key = PREFIX + "compression-codec";
    String codec = unread.getOrDefault(key, "gzip").toLowerCase(Locale.ROOT);
    unread.remove(key);
    String level = unread.remove(PREFIX + "compression-level");
    String zstdLevel =
        unread.containsKey(ZSTD_LEVEL) ? unread.remove(ZSTD_LEVEL) : hadoop.get(ZSTD_LEVEL);
    return switch (codec) {
      case "uncompressed" -> Codec.Simple.UNCOMPRESSED;
      case "snappy" -> Codec.Simple.SNAPPY;
      case "lz4" -> Codec.Simple.LZ4;
      case "lz4_raw" -> Codec.Simple.LZ4_RAW;
      case "gzip" -> {
        if (level == null && hadoop.get(ZLIB_LEVEL) != null) {
          throw refusal(ZLIB_LEVEL, hadoop.get(ZLIB_LEVEL));
        }
        yield new Codec.Gzip(level(level, 6, 0, 9));
      }
      case "zstd" -> new Codec.Zstd(level(level == null ? zstdLevel : level, 3, -131_072, 22));
      default -> throw refusal(key, codec);
    };
  }

  private PageVersion pageVersion() {
    String key = PREFIX + "page-version";
    String version = unread.remove(key);
    return switch (version == null || !KNOWS_PAGE_VERSIONS ? "v1" : version) {
      case "v1", "PARQUET_1_0" -> PageVersion.V1;
      case "v2", "PARQUET_2_0" -> PageVersion.V2;
      default -> throw refusal(key, String.valueOf(version));
    };
  }

  private static int level(@Nullable String level, int fallback, int min, int max) {
    return level == null ? fallback : (int) number(PREFIX + "compression-level", level, min, max);
  }

  private Map<Integer, ColumnOptions> columns(boolean dictionaryByDefault) {
    int maxBloomBytes = positive(PREFIX + "bloom-filter-max-bytes", 1 << 20);
    Map<Integer, ColumnOptions> columns = new HashMap<>();
    for (int id : TypeUtil.indexById(schema.asStruct()).keySet()) {
      String name = schema.findColumnName(id);
      columns.put(
          id,
          new ColumnOptions(
              flag(DICTIONARY + name, dictionaryByDefault),
              flag(STATISTICS + name, true),
              flag(BLOOM_FILTER + name, false) ? bloomFilterBytes(name, maxBloomBytes) : null));
    }
    // Any per-column property still unread has no effect: it names a column that is not in the
    // file, or tunes a Bloom filter that is off.
    Set<String> perColumn = Set.of(BLOOM_FILTER, BLOOM_FPP, BLOOM_NDV, STATISTICS, DICTIONARY);
    unread.keySet().removeIf(key -> perColumn.stream().anyMatch(key::startsWith));
    return columns;
  }

  /**
   * The size of a column's Bloom filter, computed from its configured number of distinct values and
   * false positive rate. It is {@code max} if no number of distinct values is configured.
   */
  private long bloomFilterBytes(String column, int max) {
    String distinct = unread.get(BLOOM_NDV + column);
    if (distinct == null) {
      return max;
    }
    String rate = unread.getOrDefault(BLOOM_FPP + column, "0.01");
    try {
      double bits =
          -8
              * number(BLOOM_NDV + column, distinct, 1, 1L << 40)
              / Math.log(1 - Math.pow(Double.parseDouble(rate), 1.0 / 8));
      if (bits > 0) {
        return (long) Math.min(max, bits / 8 + 1);
      }
    } catch (NumberFormatException e) {
      throw refusal(BLOOM_FPP + column, rate);
    }
    throw refusal(BLOOM_FPP + column, rate);
  }

  private boolean flag(String key, boolean fallback) {
    String value = unread.remove(key);
    return value == null ? fallback : Boolean.parseBoolean(value);
  }

  private int positive(String key, int fallback) {
    String value = unread.remove(key);
    return value == null ? fallback : (int) number(key, value, 1, Integer.MAX_VALUE);
  }

  /**
   * Parses a number in a range. An invalid value causes a fallback, so that the stock writer is the
   * one to report it.
   */
  private static long number(String key, String value, long min, long max) {
    if (!value.matches("-?\\d{1,18}")
        || Long.parseLong(value) < min
        || Long.parseLong(value) > max) {
      throw refusal(key, value);
    }
    return Long.parseLong(value);
  }

  private static UnsupportedException refusal(String key, String value) {
    return new UnsupportedException("the native writer does not support " + key + "=" + value);
  }
}
