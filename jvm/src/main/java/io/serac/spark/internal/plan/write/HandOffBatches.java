package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.catalyst.ColumnSelection;
import io.serac.spark.internal.catalyst.RowSelector;
import io.serac.spark.internal.plan.operator.Operator;
import io.serac.spark.internal.plan.operator.PhysicalOperator;
import io.serac.spark.internal.write.BatchHandOff;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.ColumnarToRowTransition;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * An operator that passes its child's batches to the writer whole, each in a {@link BatchHandOff}.
 *
 * @param written the columns of a data file
 * @param columns those of the rows that Spark's write node expects
 */
record HandOffBatches(ColumnSelection written, List<Attribute> columns) implements Operator {

  @Override
  public String name() {
    return "SeracFeedBatches";
  }

  @Override
  public List<Attribute> output(List<Attribute> input) {
    return columns;
  }

  @Override
  public SparkPlan over(SparkPlan child) {
    return new Exec(this, child);
  }

  /**
   * The physical node. It is a {@code ColumnarToRowTransition} so that Spark does not insert its
   * own conversion to rows below it.
   */
  static final class Exec extends PhysicalOperator implements ColumnarToRowTransition {
    private static final long serialVersionUID = 1;

    private final HandOffBatches operator;

    Exec(HandOffBatches operator, SparkPlan child) {
      super(operator, child);
      this.operator = operator;
    }

    @Override
    public RDD<InternalRow> doExecute() {
      RowSelector columns = new RowSelector(operator.written);
      return child()
          .executeColumnar()
          .toJavaRDD()
          .map(batch -> new BatchHandOff(batch, columns).toRow())
          .rdd();
    }
  }
}
