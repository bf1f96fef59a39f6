package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.metrics.NodeMetrics;
import io.serac.spark.internal.plan.operator.RowOperator;
import io.serac.spark.internal.write.BatchHandOff;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.util.LongAccumulator;

/** An operator that passes its child's rows on, and adds their number to {@code total}. */
record CountRows(LongAccumulator total) implements RowOperator {
  @Override
  public String name() {
    return "SeracCountRows";
  }

  @Override
  public JavaRDD<InternalRow> apply(JavaRDD<InternalRow> input, NodeMetrics metrics) {
    return input.map(
        row -> {
          BatchHandOff handOff = BatchHandOff.from(row);
          total.add(handOff == null ? 1 : handOff.numRows());
          return row;
        });
  }
}
