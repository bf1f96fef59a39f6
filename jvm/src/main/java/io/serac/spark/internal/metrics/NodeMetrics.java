package io.serac.spark.internal.metrics;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.execution.metric.SQLMetric;

/** The values of the metrics of one of Serac's own plan nodes. */
public final class NodeMetrics implements Serializable {
  private static final long serialVersionUID = 1;

  private final HashMap<String, SQLMetric> metrics = new HashMap<>();

  public NodeMetrics(SparkContext context, Stream<Metric> declared) {
    declared.forEach(metric -> metrics.put(metric.name(), metric.forPlan(context)));
  }

  public Map<String, SQLMetric> byName() {
    return metrics;
  }

  public SQLMetric of(Metric metric) {
    return Objects.requireNonNull(metrics.get(metric.name()));
  }
}
