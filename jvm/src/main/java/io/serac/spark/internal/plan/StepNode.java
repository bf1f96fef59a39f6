package io.serac.spark.internal.plan;

import io.serac.spark.internal.Scala;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** A step in a logical plan, where it must be if it is to survive AQE's planning anew. */
final class StepNode extends ScalaBridges.Logical {
  private final Step step;
  private final LogicalPlan child;

  StepNode(Step step, LogicalPlan child) {
    this.step = step;
    this.child = child;
  }

  Step step() {
    return step;
  }

  LogicalPlan child() {
    return child;
  }

  @Override
  LogicalPlan withChild(LogicalPlan other) {
    return new StepNode(step, other);
  }

  @Override
  public String nodeName() {
    return step.name();
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return Scala.list(step.output(Scala.toJava(child.output())));
  }

  @Override
  public scala.collection.immutable.List<LogicalPlan> children() {
    return Scala.list(List.of(child));
  }

  /** Spark would look for a constructor of the members, which leave the step out. */
  @Override
  public LogicalPlan makeCopy(Object[] members) {
    return withChild((LogicalPlan) members[0]);
  }

  @Override
  public LogicalPlan clone() {
    return withChild(child.clone());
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
    return other instanceof StepNode;
  }
}
