package io.serac.spark.internal.fallback;

import io.serac.spark.internal.config.Settings;
import java.io.Serializable;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.AccumulatorV2;
import org.jspecify.annotations.Nullable;

/**
 * Counts what ran natively in one application, and what did not and why. It is an accumulator, so
 * what a task adds to its copy reaches the driver.
 */
public final class Report extends AccumulatorV2<Report.Entry, Map<Report.Entry, Long>> {
  private static final long serialVersionUID = 1;

  /** The most entries that are kept. Those that changed longest ago go first. */
  private static final int MAX_ENTRIES = 1000;

  private static final Map<SparkContext, Report> REPORTS =
      Collections.synchronizedMap(new WeakHashMap<>());

  /**
   * What is counted. {@code reason} says why the work stayed on stock, and is null if it did not.
   */
  public record Entry(String table, String operation, @Nullable String reason)
      implements Serializable {
    private static final int MAX_TEXT = 500;
    private static final Pattern SETTING =
        Pattern.compile("\\b(spark|write|parquet)(\\.[\\w-]+){2,}");

    /** A reason may quote an expression of any length. */
    public Entry {
      table = StringUtils.abbreviate(table, MAX_TEXT);
      reason = StringUtils.abbreviate(reason, MAX_TEXT);
    }

    public Entry inStream() {
      return new Entry(table, Report.inStream(operation), reason);
    }

    /** The setting or table property that the reason names, if any. */
    public @Nullable String setting() {
      Matcher named = SETTING.matcher(Objects.requireNonNullElse(reason, ""));
      return named.find() ? named.group() : null;
    }
  }

  private final LinkedHashMap<Entry, Long> counts = new LinkedHashMap<>();

  private Report() {}

  public static Report of(SparkSession session) {
    return REPORTS.computeIfAbsent(
        session.sparkContext(),
        application -> {
          Report report = new Report();
          application.register(report);
          return report;
        });
  }

  /** What the report calls an operation that a stream ran. */
  public static String inStream(String operation) {
    return operation + " in a stream";
  }

  /** A report of its own, for work that has been counted already or cannot fall back. */
  public static Report unread() {
    return new Report();
  }

  /**
   * Plans an operation natively, and counts the outcome. Returns empty if it stays on stock, unless
   * strict mode forbids that.
   */
  public <T> Optional<T> attempt(
      Settings settings, String table, String operation, Supplier<T> nativePlan) {
    Optional<T> plan =
        PlanFallback.attempt(
            settings,
            () -> "the step to %s for %s".formatted(operation, table),
            () -> Optional.of(nativePlan.get()),
            reason -> {
              add(new Entry(table, operation, reason));
              return Optional.empty();
            });
    plan.ifPresent(unused -> add(new Entry(table, operation, null)));
    return plan;
  }

  @Override
  public void add(Entry entry) {
    add(entry, 1);
  }

  private synchronized void add(Entry entry, long times) {
    counts.put(entry, Objects.requireNonNullElse(counts.remove(entry), 0L) + times);
    if (counts.size() > MAX_ENTRIES) {
      counts.remove(counts.keySet().iterator().next());
    }
  }

  /** The entries so far, with the one that changed last at the end. */
  @Override
  public synchronized Map<Entry, Long> value() {
    return new LinkedHashMap<>(counts);
  }

  @Override
  public void merge(AccumulatorV2<Entry, Map<Entry, Long>> other) {
    other.value().forEach(this::add);
  }

  @Override
  public Report copy() {
    Report copy = new Report();
    copy.merge(this);
    return copy;
  }

  /** Spark calls this for every task, and would otherwise copy all entries first. */
  @Override
  public Report copyAndReset() {
    return new Report();
  }

  @Override
  public synchronized boolean isZero() {
    return counts.isEmpty();
  }

  @Override
  public synchronized void reset() {
    counts.clear();
  }
}
