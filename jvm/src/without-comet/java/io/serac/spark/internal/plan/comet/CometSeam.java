package io.serac.spark.internal.plan.comet;

import io.serac.spark.internal.catalyst.ColumnSelection;
import io.serac.spark.internal.plan.compute.ForeignPlans;
import java.util.Optional;
import org.apache.spark.sql.execution.SparkPlan;

/** Lets shared code compile on a Spark line for which no Comet was tested. It changes no plan. */
final class CometSeam {
  private CometSeam() {}

  static SparkPlan handOff(ColumnSelection columns, SparkPlan source) {
    throw new IllegalStateException("No Comet takes batches on this Spark");
  }

  static ForeignPlans plans() {
    return ForeignPlans.NONE;
  }

  static Optional<SparkPlan> batchesOf(SparkPlan rows, long memoryMax) {
    return Optional.empty();
  }

  static SparkPlan withoutUnusedHandOffs(SparkPlan plan) {
    return plan;
  }
}
