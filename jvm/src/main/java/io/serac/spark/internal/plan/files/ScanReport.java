package io.serac.spark.internal.plan.files;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.fallback.PlanFallback;
import io.serac.spark.internal.fallback.Report;
import io.serac.spark.internal.fallback.Reported;
import io.serac.spark.internal.files.FileScan;
import io.serac.spark.internal.files.UpcomingFiles;
import io.serac.spark.internal.metrics.FileScanMetrics;
import io.serac.spark.internal.plan.operator.Operator;
import io.serac.spark.internal.plan.operator.PhysicalOperator;
import java.util.List;
import java.util.Optional;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Map;

/**
 * An operator above a file scan that shows a label and Serac's metrics, which Spark's scan node
 * cannot carry. It passes the scan's output on unchanged.
 *
 * @param table the location of the scanned table
 * @param reason why the scan stays on stock, or null if it does not
 */
public record ScanReport(
    String name, String table, @Nullable String reason, java.util.Map<String, SQLMetric> metrics)
    implements Operator {
  static ScanReport ofNative(String format, FileSourceScanExec scan, FileScanMetrics metrics) {
    return new ScanReport(
        "Serac" + format + "Scan", FileScan.locationOf(scan), null, metrics.byName());
  }

  static ScanReport ofStock(String format, FileSourceScanExec scan, String reason) {
    return new ScanReport(
        PlanFallback.label(reason) + " " + format + "Scan",
        FileScan.locationOf(scan),
        reason,
        java.util.Map.of());
  }

  public static boolean isReportNode(SparkPlan plan) {
    return plan instanceof Exec;
  }

  /** Returns the child of {@code plan}, if {@code plan} is a report node over a native scan. */
  public static Optional<FileSourceScanExec> scanBelow(SparkPlan plan) {
    return plan instanceof Exec report
            && report.child() instanceof FileSourceScanExec scan
            && scan.relation().fileFormat() instanceof NativeFormat
        ? Optional.of(scan)
        : Optional.empty();
  }

  @Override
  public SparkPlan over(SparkPlan child) {
    return new Exec(this, child);
  }

  /** Ignores the metrics, so that Spark can reuse an exchange. */
  @Override
  public boolean equals(Object other) {
    return other instanceof ScanReport that && name.equals(that.name);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  private static final class Exec extends PhysicalOperator implements Reported {
    private static final long serialVersionUID = 1;

    private final ScanReport operator;

    Exec(ScanReport operator, SparkPlan child) {
      super(operator, child);
      this.operator = operator;
    }

    @Override
    public Map<String, SQLMetric> metrics() {
      return Scala.map(operator.metrics);
    }

    /** The scans of a change data feed are hidden behind an RDD. */
    @Override
    public List<Report.Entry> reportEntries() {
      String operation = child() instanceof FileSourceScanExec ? "read" : "read changes";
      return List.of(new Report.Entry(operator.table, operation, operator.reason));
    }

    @Override
    public Partitioning outputPartitioning() {
      return child().outputPartitioning();
    }

    @Override
    public scala.collection.immutable.List<SortOrder> outputOrdering() {
      return Scala.list(Scala.toJava(child().outputOrdering()));
    }

    @Override
    public boolean supportsColumnar() {
      return child().supportsColumnar();
    }

    @Override
    public RDD<InternalRow> doExecute() {
      return UpcomingFiles.announcedFor(NativeFormat.whileExecuting(child(), child()::execute));
    }

    @Override
    public RDD<ColumnarBatch> doExecuteColumnar() {
      return UpcomingFiles.announcedFor(
          NativeFormat.whileExecuting(child(), child()::executeColumnar));
    }
  }
}
