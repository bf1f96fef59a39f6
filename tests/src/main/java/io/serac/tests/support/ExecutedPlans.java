package io.serac.tests.support;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd;

/** Records the plans that Spark runs, including those that a procedure runs in its own session. */
final class ExecutedPlans extends SparkListener {
  static final ExecutedPlans LISTENER = new ExecutedPlans();

  private final Queue<QueryExecution> finished = new ConcurrentLinkedQueue<>();

  private ExecutedPlans() {}

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    if (event instanceof SparkListenerSQLExecutionEnd end && end.qe() != null) {
      finished.add(end.qe());
    }
  }

  void forget() {
    awaitEvents();
    finished.clear();
  }

  /** Every node of the plans that have ended since {@link #forget}, each once. */
  List<SparkPlan> nodes() {
    awaitEvents();
    Set<SparkPlan> nodes = Collections.newSetFromMap(new IdentityHashMap<>());
    finished.forEach(execution -> visit(execution.executedPlan(), nodes));
    return new ArrayList<>(nodes);
  }

  private static void visit(SparkPlan node, Set<SparkPlan> seen) {
    if (!seen.add(node)) {
      return;
    }
    if (node instanceof AdaptiveSparkPlanExec adaptive) {
      visit(adaptive.executedPlan(), seen);
    } else if (node instanceof QueryStageExec stage) {
      visit(stage.plan(), seen);
    } else if (node instanceof InMemoryTableScanExec cached) {
      visit(cached.relation().cachedPlan(), seen);
    }
    for (var inputs : List.of(node.children().iterator(), node.subqueries().iterator())) {
      while (inputs.hasNext()) {
        visit(inputs.next(), seen);
      }
    }
  }

  private static void awaitEvents() {
    try {
      Spark.session().sparkContext().listenerBus().waitUntilEmpty();
    } catch (TimeoutException e) {
      throw new IllegalStateException("Spark's listeners did not catch up", e);
    }
  }
}
