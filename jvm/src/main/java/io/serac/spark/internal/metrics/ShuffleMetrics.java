package io.serac.spark.internal.metrics;

/** The metrics of the nodes that shuffle and sort a write's rows. */
public final class ShuffleMetrics {
  public static final Metric SHUFFLED_ROWS =
      new Metric.Count("seracShuffledRows", "rows shuffled in batches");
  public static final Metric SORTED_ROWS =
      new Metric.Count("seracSortedRows", "rows sorted natively");
  public static final Metric SPILLED_BYTES =
      new Metric.Bytes("seracSortSpill", "bytes that the sort spilled");
  public static final Metric SORT_MEMORY =
      new Metric.PeakBytes("seracSortMemory", "peak native memory of a sort");

  private ShuffleMetrics() {}
}
