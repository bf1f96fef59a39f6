package io.serac.spark.internal.fallback;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Counts what ran natively in one application, and what did not and why. */
public final class Report {
  /** The most lines that are kept. Those that changed longest ago go first. */
  private static final int MAX_LINES = 1000;

  private static final Map<SparkContext, Report> REPORTS =
      Collections.synchronizedMap(new WeakHashMap<>());

  /**
   * What is counted. {@code reason} says why the work stayed on stock, and is null if it did not.
   */
  public record Line(String table, String operation, @Nullable String reason) {}

  private final Map<Line, Long> counts = new LinkedHashMap<>();

  private Report() {}

  public static Report of(SparkSession session) {
    return REPORTS.computeIfAbsent(session.sparkContext(), application -> new Report());
  }

  public void addNative(String table, String operation) {
    add(new Line(table, operation, null));
  }

  public void addFallback(String table, String operation, String reason) {
    add(new Line(table, operation, reason));
  }

  private synchronized void add(Line line) {
    long count = Objects.requireNonNullElse(counts.remove(line), 0L);
    counts.put(line, count + 1);
    if (counts.size() > MAX_LINES) {
      counts.remove(counts.keySet().iterator().next());
    }
  }

  /** The lines so far, with the one that changed last at the end. */
  public synchronized Map<Line, Long> counts() {
    return new LinkedHashMap<>(counts);
  }
}
