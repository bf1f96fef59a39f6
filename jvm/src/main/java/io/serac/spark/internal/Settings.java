package io.serac.spark.internal;

import java.io.Serializable;
import java.util.Locale;
import java.util.function.Function;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.SparkSession;

/**
 * A session's {@code spark.serac.*} settings, as they were when a statement was planned.
 *
 * @param memoryMax the executor's budget in bytes, or zero for the default
 */
public record Settings(boolean strict, int batchSize, boolean localIo, long memoryMax)
    implements Serializable {

  /** Kept apart, so that switching Serac off works whatever the other settings hold. */
  public static boolean isEnabled(SparkSession session) {
    return flag(session, "enabled", true);
  }

  public static Settings of(SparkSession session) {
    return new Settings(
        flag(session, "strict", false),
        read(session, "batchSize", 4096, "a number from 1 to 1048576", Settings::count),
        flag(session, "io.local.enabled", true),
        read(session, "memory.max", 0L, "a size such as 512m", Settings::size));
  }

  /** The most data files in one commit of an equality delete conversion. */
  public static int filesPerCommit(SparkSession session) {
    return read(
        session, "convert.filesPerCommit", 1000, "a number from 1 to 1048576", Settings::count);
  }

  /** Leaves {@code work} to the stock code, which strict mode forbids. */
  public void allowFallback(String work, String reason) {
    if (strict) {
      throw new UnsupportedOperationException(
          "spark.serac.strict is set, and " + work + " cannot run natively: " + reason);
    }
  }

  private static boolean flag(SparkSession session, String name, boolean fallback) {
    return read(
        session,
        name,
        fallback,
        "true or false",
        text ->
            switch (text.toLowerCase(Locale.ROOT)) {
              case "true" -> true;
              case "false" -> false;
              default -> throw new IllegalArgumentException(text);
            });
  }

  private static int count(String text) {
    return (int) within(Long.parseLong(text), 1 << 20);
  }

  private static long size(String text) {
    return within(JavaUtils.byteStringAsBytes(text), Long.MAX_VALUE);
  }

  private static long within(long value, long max) {
    if (value < 1 || value > max) {
      throw new IllegalArgumentException(value + " is out of range");
    }
    return value;
  }

  private static <T> T read(
      SparkSession session, String name, T fallback, String expected, Function<String, T> parse) {
    String key = "spark.serac." + name;
    String text = session.conf().get(key, "").trim();
    try {
      return text.isEmpty() ? fallback : parse.apply(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(key + " is '" + text + "', expected " + expected, e);
    }
  }
}
