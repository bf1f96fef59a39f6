package io.serac.spark.internal;

import io.serac.spark.internal.bridge.ScanCounter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** The metrics that a native scan adds to the stock ones. */
public final class ScanMetrics {
  private static final Metric SPLITS = new Metric.Count("seracSplits", "file splits read natively");
  private static final Metric STOCK_SPLITS =
      new Metric.Count("seracStockSplits", "file splits left to stock");
  private static final Map<ScanCounter, Metric> NATIVE =
      Map.of(
          ScanCounter.BYTES_READ, new Metric.Bytes("seracBytesRead", "data file bytes read"),
          ScanCounter.PAGES_READ, new Metric.Count("seracDataPagesRead", "data pages read"),
          ScanCounter.PAGES_SKIPPED, new Metric.Count("seracPagesSkipped", "data pages skipped"),
          ScanCounter.ROW_GROUPS_SKIPPED,
              new Metric.Count("seracRowGroupsSkipped", "row groups skipped"),
          ScanCounter.FILES_SKIPPED,
              new Metric.Count("seracFilesSkipped", "file splits skipped unopened"),
          ScanCounter.DELETE_FILES_READ,
              new Metric.Count("seracDeleteFilesRead", "delete files decoded"),
          ScanCounter.PEAK_MEMORY,
              new Metric.PeakBytes("seracPeakMemory", "peak native memory of a task"));

  private ScanMetrics() {}

  public static Stream<CustomMetric> declared() {
    return Stream.concat(Stream.of(SPLITS, STOCK_SPLITS), NATIVE.values().stream());
  }

  /** One task's values, in a list that the caller may add to. */
  public static List<CustomTaskMetric> values(
      long splits, long stockSplits, Map<ScanCounter, Long> counts) {
    List<CustomTaskMetric> values = new ArrayList<>();
    values.add(SPLITS.at(splits));
    values.add(STOCK_SPLITS.at(stockSplits));
    NATIVE.forEach((counter, metric) -> values.add(metric.at(counts.getOrDefault(counter, 0L))));
    return values;
  }
}
