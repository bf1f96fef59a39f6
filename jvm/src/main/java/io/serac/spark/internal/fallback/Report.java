package io.serac.spark.internal.fallback;

import io.serac.spark.internal.config.Settings;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.function.Supplier;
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

  /** A report of its own, for work that has been counted already. */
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
            label -> {
              add(new Line(table, operation, PlanFallback.reasonOf(label)));
              return Optional.empty();
            });
    plan.ifPresent(unused -> add(new Line(table, operation, null)));
    return plan;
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
