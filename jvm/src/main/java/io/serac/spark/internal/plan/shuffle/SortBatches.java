package io.serac.spark.internal.plan.shuffle;

import io.serac.spark.internal.catalyst.ColumnSelection;
import io.serac.spark.internal.catalyst.RowSelector;
import io.serac.spark.internal.metrics.Metric;
import io.serac.spark.internal.metrics.NodeMetrics;
import io.serac.spark.internal.metrics.ShuffleMetrics;
import io.serac.spark.internal.plan.operator.RowOperator;
import io.serac.spark.internal.shuffle.KeyedRows;
import io.serac.spark.internal.shuffle.SortedBatches;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;

/**
 * The operator that sorts each task's rows, and passes them on in hand-offs of batches.
 *
 * @param details the order, as Spark shows it
 * @param columns those of the rows that Spark's write node expects
 */
record SortBatches(
    KeyedRows rows, ColumnSelection handedOver, String details, List<Attribute> columns)
    implements RowOperator {

  @Override
  public String name() {
    return "SeracSort";
  }

  @Override
  public List<Attribute> output(List<Attribute> input) {
    return columns;
  }

  @Override
  public Stream<Metric> declaredMetrics() {
    return Stream.of(
        ShuffleMetrics.SORTED_ROWS, ShuffleMetrics.SPILLED_BYTES, ShuffleMetrics.SORT_MEMORY);
  }

  @Override
  public JavaRDD<InternalRow> apply(JavaRDD<InternalRow> input, NodeMetrics metrics) {
    return input.mapPartitions(
        part -> new SortedBatches(part, rows, new RowSelector(handedOver), metrics).iterator());
  }
}
