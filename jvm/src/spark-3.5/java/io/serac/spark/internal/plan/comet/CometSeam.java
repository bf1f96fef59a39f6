package io.serac.spark.internal.plan.comet;

import io.serac.spark.internal.catalyst.ColumnSelection;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * A stub that lets shared code compile. No Comet for Spark 3.5 was tested, so it is never called.
 */
final class CometSeam {
  private CometSeam() {}

  static SparkPlan handOff(ColumnSelection columns, SparkPlan source) {
    throw new IllegalStateException("No Comet takes batches on Spark 3.5");
  }

  static SparkPlan withoutUnusedHandOffs(SparkPlan plan) {
    throw new IllegalStateException("No Comet takes batches on Spark 3.5");
  }
}
