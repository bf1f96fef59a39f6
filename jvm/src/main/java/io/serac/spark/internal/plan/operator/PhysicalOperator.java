package io.serac.spark.internal.plan.operator;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.catalyst.ScalaBridges;
import io.serac.spark.internal.metrics.NodeMetrics;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnaryExecNode;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.jspecify.annotations.Nullable;

/**
 * The base class of the physical plan node that runs an {@link Operator}. It is a {@link
 * UnaryExecNode} since AQE coalesces the shuffles of a union only below such nodes.
 */
public abstract class PhysicalOperator extends ScalaBridges.Physical implements UnaryExecNode {
  private static final long serialVersionUID = 1;

  private final Operator operator;
  private final SparkPlan child;
  private transient @Nullable NodeMetrics metrics;

  protected PhysicalOperator(Operator operator, SparkPlan child) {
    this.operator = operator;
    this.child = child;
  }

  @Override
  public SparkPlan child() {
    return child;
  }

  /** Passes the child's rows on, which is all that a node does if it only marks a place. */
  @Override
  public RDD<InternalRow> doExecute() {
    return child.execute();
  }

  @Override
  protected SparkPlan withChild(SparkPlan other) {
    return operator.over(other);
  }

  @Override
  public SparkPlan withNewChildInternal(SparkPlan other) {
    return withChild(other);
  }

  protected final synchronized NodeMetrics ownMetrics() {
    if (metrics == null) {
      metrics = new NodeMetrics(sparkContext(), operator.declaredMetrics());
    }
    return metrics;
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return Scala.map(ownMetrics().byName());
  }

  @Override
  public String nodeName() {
    return operator.name();
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return Scala.list(operator.output(Scala.toJava(child.output())));
  }

  @Override
  public scala.collection.immutable.List<SparkPlan> children() {
    return Scala.list(List.of(child));
  }

  @Override
  public int productArity() {
    return 1;
  }

  @Override
  public Object productElement(int index) {
    return child;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof PhysicalOperator;
  }

  /**
   * Overridden because Spark would look for a constructor that takes just the node's members, and
   * those do not include the operator.
   */
  @Override
  public SparkPlan makeCopy(Object[] members) {
    return Plans.tagged(withChild((SparkPlan) members[0]), this);
  }

  /** Spark runs a clone of each plan, and runs it without AQE if any node has lost its tags. */
  @Override
  public SparkPlan clone() {
    return Plans.tagged(withChild(child.clone()), this);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof PhysicalOperator that
        && operator.equals(that.operator)
        && child.equals(that.child);
  }

  @Override
  public int hashCode() {
    return child.hashCode();
  }
}
