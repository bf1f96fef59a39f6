package io.serac.spark.internal.plan.operator;

import io.serac.spark.internal.metrics.Metric;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * Defines one of Serac's own plan nodes, by what it does to the rows of its single child.
 *
 * <p>Scala's case classes give Spark's nodes their copying and equality, which Java classes must
 * spell out. {@link LogicalOperator} and {@link PhysicalOperator} do that once, for any operator.
 */
public interface Operator extends Serializable {
  /** The node's name in {@code EXPLAIN}. */
  String name();

  /** The node's columns, given its child's. Most operators pass them on. */
  default List<Attribute> output(List<Attribute> input) {
    return input;
  }

  default Stream<Metric> declaredMetrics() {
    return Stream.empty();
  }

  /** The physical node that runs this operator above {@code child}. */
  SparkPlan over(SparkPlan child);
}
