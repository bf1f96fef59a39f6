package io.serac.spark.internal.plan.operator;

import io.serac.spark.internal.metrics.NodeMetrics;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * An operator that is a function from its child's rows to its own. Either may be batches in
 * disguise, which Spark passes on untouched.
 */
public interface RowOperator extends Operator {
  /** Runs on the driver, once the stages below have run. */
  JavaRDD<InternalRow> apply(JavaRDD<InternalRow> input, NodeMetrics metrics);

  /** What {@code EXPLAIN} shows after the node's name. */
  default String details() {
    return "";
  }

  @Override
  default SparkPlan over(SparkPlan child) {
    return new Exec(this, child);
  }

  /** The physical node. */
  final class Exec extends PhysicalOperator {
    private static final long serialVersionUID = 1;

    private final RowOperator operator;

    private Exec(RowOperator operator, SparkPlan child) {
      super(operator, child);
      this.operator = operator;
    }

    @Override
    public RDD<InternalRow> doExecute() {
      return operator.apply(child().execute().toJavaRDD(), ownMetrics()).rdd();
    }

    @Override
    public String argString(int maxFields) {
      return operator.details();
    }
  }
}
