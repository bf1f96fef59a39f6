package io.serac.spark.internal.plan;

import io.serac.spark.internal.catalyst.SparkLine;
import io.serac.spark.internal.delta.write.TransactionHook;
import io.serac.spark.internal.plan.changes.ChangeTableRule;
import io.serac.spark.internal.plan.changes.ChangelogViewRule;
import io.serac.spark.internal.plan.changes.HeldRelations;
import io.serac.spark.internal.plan.changes.LineageRule;
import io.serac.spark.internal.plan.comet.CometRules;
import io.serac.spark.internal.plan.comet.HandOffRule;
import io.serac.spark.internal.plan.compute.ComputeRule;
import io.serac.spark.internal.plan.files.ChangeFeedStrategy;
import io.serac.spark.internal.plan.files.DeltaLogRule;
import io.serac.spark.internal.plan.files.DeltaScanRule;
import io.serac.spark.internal.plan.join.ShuffledJoinRule;
import io.serac.spark.internal.plan.merge.DeltaMergeRule;
import io.serac.spark.internal.plan.operator.OperatorStrategy;
import io.serac.spark.internal.plan.report.ReportListener;
import io.serac.spark.internal.plan.rows.NativeRowsRule;
import io.serac.spark.internal.plan.scan.ScanStrategy;
import io.serac.spark.internal.plan.scan.StreamRule;
import io.serac.spark.internal.plan.write.DeltaVectorRule;
import io.serac.spark.internal.plan.write.FeedBatchesRule;
import io.serac.spark.internal.plan.write.WriteStrategy;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.SparkPlan;
import scala.runtime.BoxedUnit;

/** Registers all of Serac's strategies and rules with Spark's planner. */
public final class Rules {
  private static final boolean HAS_DELTA =
      Rules.class
              .getClassLoader()
              .getResource("org/apache/spark/sql/delta/TransactionExecutionObserver.class")
          != null;

  private Rules() {}

  public static void register(SparkSessionExtensions extensions) {
    // Spark has no hook for the start of a session, but builds these rules before its first query.
    extensions.injectCheckRule(
        session -> {
          ReportListener.watch(session);
          return plan -> BoxedUnit.UNIT;
        });
    // Spark checks each query before it optimizes it, on the thread that then runs it.
    extensions.injectCheckRule(
        session ->
            plan -> {
              ShuffledJoinRule.addTo(session);
              if (HAS_DELTA) {
                TransactionHook.watchThisThread();
              }
              return BoxedUnit.UNIT;
            });
    SparkLine.injectBeforeAnalysis(extensions, HeldRelations.LINEAGE, HeldRelations::hold);
    extensions.injectResolutionRule(LineageRule::new);
    extensions.injectPostHocResolutionRule(ChangeTableRule::new);
    extensions.injectPostHocResolutionRule(StreamRule::new);
    SparkLine.injectBeforeCalls(extensions, ChangelogViewRule::new);
    extensions.injectPreCBORule(DeltaLogRule::new);
    extensions.injectPreCBORule(DeltaMergeRule::new);
    extensions.injectPlannerStrategy(ScanStrategy::new);
    extensions.injectPlannerStrategy(ChangeFeedStrategy::new);
    extensions.injectPlannerStrategy(WriteStrategy::new);
    extensions.injectPlannerStrategy(session -> new OperatorStrategy());
    // These five rules are registered twice. With adaptive query execution (AQE), only the effect
    // of the first registration shows in EXPLAIN. Without AQE, only the second one runs.
    extensions.injectQueryStagePrepRule(DeltaScanRule::new);
    extensions.injectQueryStagePrepRule(DeltaVectorRule::new);
    extensions.injectQueryStagePrepRule(ComputeRule::new);
    extensions.injectQueryStagePrepRule(FeedBatchesRule::new);
    extensions.injectQueryStagePrepRule(HandOffRule::new);
    extensions.injectColumnar(session -> beforeTransitions(new DeltaScanRule(session)));
    extensions.injectColumnar(session -> beforeTransitions(new DeltaVectorRule(session)));
    extensions.injectColumnar(session -> beforeTransitions(new ComputeRule(session)));
    extensions.injectColumnar(session -> beforeTransitions(new FeedBatchesRule(session)));
    extensions.injectColumnar(session -> beforeTransitions(new HandOffRule(session)));
    // AQE has cut the plan into stages by now, so it does not see the node that this rule puts
    // between a join and its broadcast.
    extensions.injectColumnar(session -> beforeTransitions(CometRules.joinKeys(session)));
    extensions.injectColumnar(session -> new NativeRowsRule());
    // Spark runs the rules that follow the transitions in reverse, so this precedes the one above.
    extensions.injectColumnar(session -> afterTransitions(CometRules.connect(session)));
  }

  private static ColumnarRule afterTransitions(Rule<SparkPlan> rule) {
    return new ColumnarRule() {
      @Override
      public Rule<SparkPlan> postColumnarTransitions() {
        return rule;
      }
    };
  }

  private static ColumnarRule beforeTransitions(Rule<SparkPlan> rule) {
    return new ColumnarRule() {
      @Override
      public Rule<SparkPlan> preColumnarTransitions() {
        return rule;
      }
    };
  }
}
