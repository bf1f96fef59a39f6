package io.serac.spark.internal.plan;

import io.serac.spark.internal.BatchRow;
import io.serac.spark.internal.Scala;
import io.serac.spark.internal.bridge.NativeBatch;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.ColumnarToRowTransition;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Hands a scan's batches to the writer whole, each inside one {@link BatchRow}. */
record FeedBatches(Picks picks) implements Step {

  /** The step over the scan, if {@code query} only picks and renames an Iceberg scan's columns. */
  static Optional<LogicalPlan> replacing(LogicalPlan query) {
    LogicalPlan scan = query instanceof Project project ? project.child() : query;
    if (scan.isStreaming() || Plans.icebergScanOf(scan).isEmpty()) {
      return Optional.empty();
    }
    List<? extends NamedExpression> wanted =
        query instanceof Project project
            ? Scala.toJava(project.projectList())
            : Scala.toJava(query.output());
    return Picks.of(wanted, Scala.toJava(scan.output()))
        .map(picks -> new StepNode(new FeedBatches(picks), scan));
  }

  @Override
  public String name() {
    return "SeracFeedBatches";
  }

  @Override
  public List<Attribute> output(List<Attribute> input) {
    return picks.output();
  }

  @Override
  public SparkPlan over(SparkPlan child) {
    return new Exec(this, child);
  }

  /** Spark leaves the child of a transition columnar. */
  private static final class Exec extends StepExec implements ColumnarToRowTransition {
    private static final long serialVersionUID = 1;

    private final FeedBatches step;

    Exec(FeedBatches step, SparkPlan child) {
      super(step, child);
      this.step = step;
    }

    @Override
    public SparkPlan withNewChildInternal(SparkPlan other) {
      return withChild(other);
    }

    /** What the scan left to stock goes on as ordinary rows. */
    @Override
    public RDD<InternalRow> doExecute() {
      RowPicker picker = new RowPicker(step.picks);
      if (!child().supportsColumnar()) {
        return child().execute().toJavaRDD().map(picker).rdd();
      }
      return child().executeColumnar().toJavaRDD().flatMap(new Carrier(step.picks, picker)).rdd();
    }
  }

  private record Carrier(Picks picks, RowPicker picker)
      implements FlatMapFunction<ColumnarBatch, InternalRow> {
    @Override
    public Iterator<InternalRow> call(ColumnarBatch batch) {
      return batch instanceof NativeBatch whole
          ? List.<InternalRow>of(new BatchRow(whole, picks.indexes())).iterator()
          : picker.rowsOf(batch);
    }
  }
}
