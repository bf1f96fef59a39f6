package io.serac.bench;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.util.QueryExecutionListener;
import scala.Option;
import scala.collection.Iterator;

/**
 * The SQL metrics of the plans that a session and its clones have run since the last {@link
 * #reset}.
 */
final class PlanMetrics implements QueryExecutionListener {
  private final SparkSession spark;
  private final List<SparkPlan> nodes = new CopyOnWriteArrayList<>();

  private PlanMetrics(SparkSession spark) {
    this.spark = spark;
  }

  static PlanMetrics listenTo(SparkSession spark) {
    PlanMetrics metrics = new PlanMetrics(spark);
    spark.listenerManager().register(metrics);
    return metrics;
  }

  void reset() {
    awaitEvents();
    nodes.clear();
  }

  /** The metric's sum over the nodes that have it. */
  long total(String name) {
    awaitEvents();
    return nodes.stream()
        .map(node -> node.metrics().get(name))
        .filter(Option::isDefined)
        .map(Option::get)
        .mapToLong(SQLMetric::value)
        .sum();
  }

  /** The names of the nodes that ran. */
  Stream<String> nodeNames() {
    awaitEvents();
    return nodes.stream().map(SparkPlan::nodeName);
  }

  @Override
  public void onSuccess(String action, QueryExecution execution, long nanos) {
    collect(execution.executedPlan());
  }

  @Override
  public void onFailure(String action, QueryExecution execution, Exception cause) {
    // The thread that ran the statement gets the exception.
  }

  private void collect(SparkPlan plan) {
    nodes.add(plan);
    if (plan instanceof AdaptiveSparkPlanExec adaptive) {
      collect(adaptive.executedPlan());
    } else if (plan instanceof QueryStageExec stage) {
      collect(stage.plan());
    } else {
      for (Iterator<SparkPlan> children = plan.children().iterator(); children.hasNext(); ) {
        collect(children.next());
      }
    }
  }

  private void awaitEvents() {
    try {
      spark.sparkContext().listenerBus().waitUntilEmpty();
    } catch (TimeoutException e) {
      throw new IllegalStateException("Spark has not reported the last statement", e);
    }
  }
}
