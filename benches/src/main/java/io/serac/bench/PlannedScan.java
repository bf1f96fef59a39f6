package io.serac.bench;

import java.io.IOException;
import java.util.Arrays;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext$;
import org.apache.spark.TaskContextImpl;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Option;
import scala.collection.Iterator;

/** The scan that Spark plans for a query, read on the calling thread with nothing above it. */
final class PlannedScan {
  private final Engine engine;
  private final BatchScanExec scan;
  private final BatchDigest digest = new BatchDigest();

  PlannedScan(SparkSession spark, Engine engine, String sql) {
    this.engine = engine;
    engine.select(spark);
    scan = (BatchScanExec) spark.sql(sql).queryExecution().executedPlan().collectLeaves().head();
  }

  /** Reads every value of every input partition, and returns their digest. */
  long read() throws IOException {
    long sum = 0;
    for (Iterator<InputPartition> tasks = scan.inputPartitions().iterator(); tasks.hasNext(); ) {
      // What an executor sets up around a task, without the cost of scheduling one.
      TaskContextImpl task = TaskContext$.MODULE$.empty();
      SparkEnv.get().blockManager().registerTask(task.taskAttemptId());
      TaskContext$.MODULE$.setTaskContext(task);
      try {
        sum += read(tasks.next());
      } finally {
        task.markTaskCompleted(Option.empty());
        TaskContext$.MODULE$.unset();
      }
    }
    return sum;
  }

  private long read(InputPartition partition) throws IOException {
    try (PartitionReader<ColumnarBatch> reader =
        scan.readerFactory().createColumnarReader(partition)) {
      long sum = 0;
      while (reader.next()) {
        sum += digest.of(reader.get(), scan.schema().size());
      }
      CustomTaskMetric[] metrics = reader.currentMetricsValues();
      engine.requireRan(
          "The reader", total(metrics, "seracSplits"), total(metrics, "seracStockSplits"));
      return sum;
    }
  }

  private static long total(CustomTaskMetric[] metrics, String name) {
    return Arrays.stream(metrics)
        .filter(metric -> metric.name().equals(name))
        .mapToLong(CustomTaskMetric::value)
        .sum();
  }
}
