package io.serac.spark.internal.plan.shuffle;

import io.serac.spark.internal.catalyst.ColumnSelection;
import io.serac.spark.internal.catalyst.RowSelector;
import io.serac.spark.internal.metrics.NodeMetrics;
import io.serac.spark.internal.plan.operator.RowOperator;
import io.serac.spark.internal.shuffle.AssembledBatches;
import io.serac.spark.internal.shuffle.KeyedRows;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;

/**
 * The operator above the exchange, which turns pieces into hand-offs of batches.
 *
 * @param columns those of the rows that the node above expects
 */
record AssembleBatches(
    KeyedRows rows, ColumnSelection handedOver, Companion companion, List<Attribute> columns)
    implements RowOperator {

  @Override
  public String name() {
    return "SeracAssembleBatches";
  }

  @Override
  public List<Attribute> output(List<Attribute> input) {
    return columns;
  }

  @Override
  public JavaRDD<InternalRow> apply(JavaRDD<InternalRow> input, NodeMetrics metrics) {
    return input.mapPartitions(part -> companion.receive(part, this::assemble));
  }

  /** Public because a function that Spark serializes refers to it. */
  public Iterator<InternalRow> assemble(Iterator<InternalRow> pieces) {
    return new AssembledBatches(pieces, rows, new RowSelector(handedOver)).iterator();
  }
}
