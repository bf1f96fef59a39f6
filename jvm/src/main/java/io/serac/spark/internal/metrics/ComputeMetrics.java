package io.serac.spark.internal.metrics;

import java.util.stream.Stream;

/** The metrics of the node that filters, projects and aggregates a native scan's rows. */
public final class ComputeMetrics {
  public static final Metric OUTPUT_ROWS =
      new Metric.Count("seracOutputRows", "rows given to Spark");
  public static final Metric NATIVE_ROWS =
      new Metric.Count("seracComputedRows", "rows computed natively");
  public static final Metric SPARK_ROWS =
      new Metric.Count("seracSparkRows", "rows computed by Spark");
  public static final Metric FLUSHES = new Metric.Count("seracFlushes", "early flushes of groups");
  public static final Metric JOIN_KEYS =
      new Metric.Count("seracJoinKeys", "join keys given to the scan");
  public static final Metric GROUP_MEMORY =
      new Metric.PeakBytes("seracGroupMemory", "peak native memory of a task's groups");

  /** The hand-off to Comet declares this one. */
  public static final Metric ROWS_TO_COMET =
      new Metric.Count("seracRowsToComet", "rows handed to Comet in batches");

  /** The hand-off from Comet to a writer declares this one. */
  public static final Metric ROWS_FROM_COMET =
      new Metric.Count("seracRowsFromComet", "rows taken from Comet in batches");

  private ComputeMetrics() {}

  public static Stream<Metric> declared() {
    return Stream.of(OUTPUT_ROWS, NATIVE_ROWS, SPARK_ROWS, FLUSHES, JOIN_KEYS, GROUP_MEMORY);
  }
}
