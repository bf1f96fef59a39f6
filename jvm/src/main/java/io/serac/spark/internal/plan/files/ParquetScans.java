package io.serac.spark.internal.plan.files;

import io.serac.spark.internal.config.Comet;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.files.FileScan;
import io.serac.spark.internal.files.PlainParquet;
import io.serac.spark.internal.metrics.FileScanMetrics;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;

/** Makes a scan of plain Parquet files native. That is done only where it feeds native work. */
public final class ParquetScans {
  /** Delta reads its own log as plain Parquet, in queries that are too small to gain. */
  private static final String DELTA_LOG = "DeltaLogFileIndex";

  private ParquetScans() {}

  /**
   * Whether {@code scan} reads plain Parquet in a way that a native filter could join in. Comet
   * reads Parquet too, and keeps those scans.
   */
  public static boolean isCandidate(FileSourceScanExec scan) {
    HadoopFsRelation relation = scan.relation();
    return relation.fileFormat().getClass() == ParquetFileFormat.class
        && !relation.location().getClass().getName().endsWith(DELTA_LOG)
        && Settings.isEnabled(relation.sparkSession(), Setting.READ)
        && Setting.PARQUET.in(relation.sparkSession())
        && !Comet.isOn(relation.sparkSession())
        && FileScan.takesFilters(scan);
  }

  /**
   * Returns the native scan.
   *
   * @throws UnsupportedException if the scan stays on stock
   */
  public static SparkPlan swap(FileSourceScanExec stock, Settings settings) {
    FileScanMetrics metrics = new FileScanMetrics(stock.sparkContext());
    FileScan scan = new FileScan(stock, new PlainParquet(stock, settings), settings, metrics);
    return ScanReport.ofNative("Parquet", stock, metrics).over(NativeFormat.replaceIn(stock, scan));
  }

  /** Returns the stock scan, with {@code reason} above it in {@code EXPLAIN}. */
  public static SparkPlan labelled(FileSourceScanExec stock, String reason) {
    return ScanReport.ofStock("Parquet", stock, reason).over(stock);
  }
}
