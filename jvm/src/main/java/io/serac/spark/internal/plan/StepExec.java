package io.serac.spark.internal.plan;

import io.serac.spark.internal.Scala;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;

/** A step in a physical plan. */
abstract class StepExec extends ScalaBridges.Physical {
  private static final long serialVersionUID = 1;

  private final Step step;
  private final SparkPlan child;

  StepExec(Step step, SparkPlan child) {
    this.step = step;
    this.child = child;
  }

  public SparkPlan child() {
    return child;
  }

  @Override
  SparkPlan withChild(SparkPlan other) {
    return step.over(other);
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
    return other instanceof StepExec;
  }

  /** Spark would look for a constructor of the members, which leave the step out. */
  @Override
  public SparkPlan makeCopy(Object[] members) {
    return withChild((SparkPlan) members[0]);
  }

  @Override
  public SparkPlan clone() {
    return withChild(child.clone());
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof StepExec that && step.equals(that.step) && child.equals(that.child);
  }

  @Override
  public int hashCode() {
    return child.hashCode();
  }
}
