package io.serac.spark.internal.plan;

import io.serac.spark.internal.FileScanMetrics;
import io.serac.spark.internal.Scala;
import java.util.List;
import java.util.Optional;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.immutable.Map;
import scala.collection.immutable.Map$;

/**
 * Passes on a file scan's output, and shows what that node has no room for: a label, and metrics.
 */
record ScanReport(String name, java.util.Map<String, SQLMetric> metrics) implements Step {
  static ScanReport ofNative(FileScanMetrics metrics) {
    return new ScanReport("SeracDeltaScan", metrics.byName());
  }

  static ScanReport ofStock(String label) {
    return new ScanReport(label + " DeltaScan", java.util.Map.of());
  }

  static boolean isOne(SparkPlan plan) {
    return plan instanceof Exec;
  }

  /** The native scan below {@code plan}, if that is this step's node. */
  static Optional<FileSourceScanExec> scanBelow(SparkPlan plan) {
    return plan instanceof Exec report
            && report.child() instanceof FileSourceScanExec scan
            && scan.relation().fileFormat() instanceof NativeFormat
        ? Optional.of(scan)
        : Optional.empty();
  }

  @Override
  public List<Attribute> output(List<Attribute> input) {
    return input;
  }

  @Override
  public SparkPlan over(SparkPlan child) {
    return new Exec(this, child);
  }

  /** Equal whatever it counts, so that Spark can reuse an exchange. */
  @Override
  public boolean equals(Object other) {
    return other instanceof ScanReport that && name.equals(that.name);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  private static final class Exec extends StepExec {
    private static final long serialVersionUID = 1;

    private final ScanReport step;

    Exec(ScanReport step, SparkPlan child) {
      super(step, child);
      this.step = step;
    }

    @Override
    public Map<String, SQLMetric> metrics() {
      Map<String, SQLMetric> all = Map$.MODULE$.empty();
      for (var metric : step.metrics.entrySet()) {
        all = Scala.with(all, metric.getKey(), metric.getValue());
      }
      return all;
    }

    @Override
    public boolean supportsColumnar() {
      return child().supportsColumnar();
    }

    @Override
    public RDD<InternalRow> doExecute() {
      return child().execute();
    }

    @Override
    public RDD<ColumnarBatch> doExecuteColumnar() {
      return child().executeColumnar();
    }
  }
}
