package io.serac.spark.internal.plan.comet;

import io.serac.spark.internal.config.Comet;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.plan.compute.ForeignPlans;
import io.serac.spark.internal.plan.compute.JoinKeysRule;
import io.serac.spark.internal.plan.write.FeedBatchesRule;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.SparkPlan;

/** The rules that work on a plan once Comet has converted it. */
public final class CometRules {
  private CometRules() {}

  /** Gives the keys of broadcast joins to the scans, whether Spark or Comet runs the join. */
  public static Rule<SparkPlan> joinKeys(SparkSession session) {
    return rule(
        plan -> {
          ForeignPlans foreign =
              Comet.takesBatches(session) ? CometSeam.plans() : ForeignPlans.NONE;
          return new JoinKeysRule(session, foreign).apply(plan);
        });
  }

  /** Removes the hand-offs that Comet did not take, and gives its own batches to the writers. */
  public static Rule<SparkPlan> connect(SparkSession session) {
    return rule(
        plan ->
            Comet.takesBatches(session)
                ? FeedBatchesRule.settle(
                    CometSeam.withoutUnusedHandOffs(plan),
                    rows -> CometSeam.batchesOf(rows, Setting.MEMORY.in(session)))
                : plan);
  }

  private static Rule<SparkPlan> rule(UnaryOperator<SparkPlan> rewrite) {
    return new Rule<>() {
      @Override
      public SparkPlan apply(SparkPlan plan) {
        return rewrite.apply(plan);
      }
    };
  }
}
