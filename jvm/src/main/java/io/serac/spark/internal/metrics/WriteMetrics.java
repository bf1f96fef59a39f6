package io.serac.spark.internal.metrics;

import java.util.stream.Stream;
import org.apache.spark.sql.connector.metric.CustomMetric;

/** The metrics that a native write adds to the stock ones. */
public final class WriteMetrics {
  public static final Metric ROWS = new Metric.Count("seracRowsWritten", "rows written natively");
  public static final Metric COLUMNAR_ROWS =
      new Metric.Count("seracColumnarRows", "rows written straight from batches");
  public static final Metric POSITIONS =
      new Metric.Count("seracPositionsDeleted", "positions deleted natively");

  /** Of the node that collects positions, and not of the write. */
  public static final Metric MASKED_POSITIONS =
      new Metric.Count("seracMaskedPositions", "positions taken straight from the scan");

  public static final Metric PEAK_MEMORY =
      new Metric.PeakBytes("seracWriterPeakMemory", "peak native memory of a writer");
  public static final Metric STOCK_TASKS =
      new Metric.Count("seracStockWriters", "tasks left to the stock writer");

  private WriteMetrics() {}

  public static Stream<CustomMetric> declared() {
    return Stream.of(ROWS, COLUMNAR_ROWS, POSITIONS, PEAK_MEMORY, STOCK_TASKS);
  }
}
