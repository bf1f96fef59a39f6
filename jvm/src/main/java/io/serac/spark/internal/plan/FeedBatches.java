package io.serac.spark.internal.plan;

import io.serac.spark.internal.BatchRow;
import io.serac.spark.internal.bridge.NativeBatch;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Spliterators;
import java.util.stream.StreamSupport;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.ColumnarToRowTransition;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;

/**
 * Hands a scan's batches to the writer whole, each inside one {@link BatchRow}.
 *
 * @param columns for each column to write, its index in the scan
 */
record FeedBatches(List<Integer> columns, List<Attribute> written) implements Step {

  /** The step over the scan, if {@code query} only picks and renames an Iceberg scan's columns. */
  static Optional<LogicalPlan> replacing(LogicalPlan query) {
    LogicalPlan scan = query instanceof Project project ? project.child() : query;
    if (scan.isStreaming() || Plans.icebergScanOf(scan).isEmpty()) {
      return Optional.empty();
    }
    List<? extends NamedExpression> picked =
        query instanceof Project project
            ? Plans.toJava(project.projectList())
            : Plans.toJava(query.output());
    List<?> available = Plans.toJava(scan.output()).stream().map(Attribute::exprId).toList();
    List<Integer> columns = new ArrayList<>();
    for (NamedExpression column : picked) {
      Object source = column instanceof Alias alias ? alias.child() : column;
      columns.add(
          source instanceof Attribute attribute ? available.indexOf(attribute.exprId()) : -1);
    }
    return columns.contains(-1)
        ? Optional.empty()
        : Optional.of(new StepNode(new FeedBatches(columns, Plans.toJava(query.output())), scan));
  }

  @Override
  public String name() {
    return "SeracFeedBatches";
  }

  @Override
  public List<Attribute> output(List<Attribute> input) {
    return written;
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
    public SparkPlan withNewChildInternal(SparkPlan child) {
      return withChild(child);
    }

    /** What the scan left to stock goes on as ordinary rows. */
    @Override
    public RDD<InternalRow> doExecute() {
      int[] columns = step.columns.stream().mapToInt(Integer::intValue).toArray();
      List<Expression> references = new ArrayList<>();
      for (Attribute column : step.written) {
        references.add(new BoundReference(columns[references.size()], column.dataType(), true));
      }
      RowPicker picker = new RowPicker(references);
      if (!child().supportsColumnar()) {
        return child().execute().toJavaRDD().mapPartitions(picker::pick).rdd();
      }
      return child()
          .executeColumnar()
          .toJavaRDD()
          .flatMap(
              batch ->
                  batch instanceof NativeBatch whole
                      ? Collections.<InternalRow>singleton(new BatchRow(whole, columns)).iterator()
                      : picker.pick(batch.rowIterator()))
          .rdd();
    }
  }

  /** Each task has its own copy. */
  private static final class RowPicker implements Serializable {
    private static final long serialVersionUID = 1;

    private final scala.collection.immutable.List<Expression> references;
    private transient @Nullable UnsafeProjection projection;

    RowPicker(List<Expression> references) {
      this.references = Plans.list(references);
    }

    Iterator<InternalRow> pick(Iterator<InternalRow> rows) {
      if (projection == null) {
        projection = UnsafeProjection.create(references);
      }
      UnsafeProjection picked = projection;
      return StreamSupport.stream(Spliterators.spliteratorUnknownSize(rows, 0), false)
          .<InternalRow>map(picked::apply)
          .iterator();
    }
  }
}
