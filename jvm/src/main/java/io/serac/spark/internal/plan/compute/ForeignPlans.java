package io.serac.spark.internal.plan.compute;

import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.SparkPlan;

/** Lets Serac's rules see into the plan nodes that another accelerator has put in Spark's place. */
public interface ForeignPlans {
  /** For a plan that has only Spark's nodes and Serac's. */
  ForeignPlans NONE =
      new ForeignPlans() {
        @Override
        public SparkPlan asSparkNode(SparkPlan plan) {
          return plan;
        }

        @Override
        public Optional<JoinKey.Values> keysOf(SparkPlan broadcast, Expression key) {
          return Optional.empty();
        }
      };

  /** Spark's node that does what {@code plan} does. Its children may be out of date. */
  SparkPlan asSparkNode(SparkPlan plan);

  /** The values of {@code key} in the broadcast of a foreign join, if they can be had. */
  Optional<JoinKey.Values> keysOf(SparkPlan broadcast, Expression key);
}
