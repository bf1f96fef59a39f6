package io.serac.spark.internal.compute;

import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.metrics.ComputeMetrics;
import io.serac.spark.internal.metrics.NodeMetrics;
import io.serac.spark.internal.read.Batches;
import io.serac.spark.internal.spec.AggregateSpec;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.FilterSpec;
import io.serac.spark.internal.spec.ProjectSpec;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;
import scala.runtime.AbstractFunction1;

/** The function that each task applies to its scan's batches. The driver sends it to the tasks. */
public final class TaskWork
    extends AbstractFunction1<Iterator<ColumnarBatch>, Iterator<ColumnarBatch>>
    implements Serializable {
  private static final long serialVersionUID = 1;

  final Encoded<FilterSpec> filter;
  final SparkEvaluator.Expressions expressions;
  final StructType output;
  final Settings settings;
  final NodeMetrics metrics;
  private final Result result;

  /** What becomes of the rows that pass the filter. */
  public sealed interface Result extends Serializable {
    /** They are returned as they are. */
    record Rows() implements Result {}

    /** They are returned with new columns. */
    record Projected(Encoded<ProjectSpec> spec) implements Result {}

    /**
     * They are reduced to groups.
     *
     * @param rowAsGroup bound expressions for the keys and buffers of a group of just one row
     */
    record Aggregated(Encoded<AggregateSpec> spec, List<Expression> rowAsGroup) implements Result {}
  }

  /**
   * {@code expressions} are the same work as {@code filter} and {@code result}, in Spark's form.
   */
  public TaskWork(
      Encoded<FilterSpec> filter,
      Result result,
      SparkEvaluator.Expressions expressions,
      StructType output,
      Settings settings,
      NodeMetrics metrics) {
    this.filter = filter;
    this.result = result;
    this.expressions = expressions;
    this.output = output;
    this.settings = settings;
    this.metrics = metrics;
  }

  private Batches open(Iterator<ColumnarBatch> scan) {
    ScanBatches input = new ScanBatches(scan, this, expressions);
    if (!(result instanceof Result.Aggregated groups)) {
      return new RowBatches(input, result, this);
    }
    try {
      settings.requireNativeAttempt();
      return new GroupBatches(input, groups.spec(), this);
    } catch (UnsupportedException noNativeWork) {
      // The scan's splits are refused for the same reason, and report it. Spark's final aggregate
      // merges any number of groups with one key, so each row can be a group.
      var ungrouped = new SparkEvaluator.Expressions(expressions.conditions(), groups.rowAsGroup());
      return new RowBatches(new ScanBatches(scan, this, ungrouped), result, this);
    }
  }

  @Override
  public Iterator<ColumnarBatch> apply(Iterator<ColumnarBatch> scan) {
    Batches batches = open(scan);
    return new AbstractIterator<>() {
      private @Nullable ColumnarBatch waiting;
      private boolean hasEnded;

      @Override
      public boolean hasNext() {
        try {
          if (waiting == null && !hasEnded) {
            waiting = batches.next();
            hasEnded = waiting == null;
          }
          if (hasEnded) {
            batches.close();
          }
          return !hasEnded;
        } catch (IOException e) {
          // Spark and its users tell a missing file by the class of the exception.
          return ExceptionUtils.rethrow(e);
        }
      }

      @Override
      public ColumnarBatch next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        ColumnarBatch batch = Objects.requireNonNull(waiting);
        waiting = null;
        metrics.of(ComputeMetrics.OUTPUT_ROWS).add(batch.numRows());
        return batch;
      }
    };
  }
}
