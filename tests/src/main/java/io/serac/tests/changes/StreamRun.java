package io.serac.tests.changes;

import io.serac.tests.support.Run;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.StreamingQueryProgress;
import org.apache.spark.sql.streaming.Trigger;

/**
 * One run of a stream over all that is available.
 *
 * @param batches the sorted rows of each micro-batch, as Spark prints them
 * @param inputRows the count in each micro-batch's progress
 * @param nodes the plan nodes of the last micro-batch
 */
record StreamRun(List<List<String>> batches, List<Long> inputRows, List<SparkPlan> nodes) {
  static StreamRun of(Dataset<Row> stream, Path checkpoint) {
    List<List<String>> batches = new CopyOnWriteArrayList<>();
    VoidFunction2<Dataset<Row>, Long> collect =
        (batch, id) ->
            batches.add(batch.collectAsList().stream().map(Row::toString).sorted().toList());
    return of(stream.writeStream().foreachBatch(collect), checkpoint, batches);
  }

  static StreamRun of(DataStreamWriter<Row> writer, Path checkpoint, List<List<String>> batches) {
    try {
      StreamingQuery query =
          writer
              .option("checkpointLocation", checkpoint.toString())
              .trigger(Trigger.AvailableNow())
              .start();
      query.awaitTermination();
      return new StreamRun(
          batches,
          Arrays.stream(query.recentProgress()).map(StreamingQueryProgress::numInputRows).toList(),
          lastNodes(query));
    } catch (StreamingQueryException | TimeoutException | ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The classes that hold a stream's plan are in another package on each Spark line. */
  private static List<SparkPlan> lastNodes(StreamingQuery query)
      throws ReflectiveOperationException {
    Object execution =
        MethodUtils.invokeMethod(
            MethodUtils.invokeMethod(query, "streamingQuery"), "lastExecution");
    return execution == null
        ? List.of()
        : nodesOf(((QueryExecution) execution).executedPlan()).toList();
  }

  private static Stream<SparkPlan> nodesOf(SparkPlan plan) {
    SparkPlan own =
        plan instanceof AdaptiveSparkPlanExec adaptive
            ? adaptive.executedPlan()
            : plan instanceof QueryStageExec stage ? stage.plan() : plan;
    return Stream.concat(
        Stream.of(own),
        IntStream.range(0, own.children().size())
            .mapToObj(own.children()::apply)
            .flatMap(StreamRun::nodesOf));
  }

  long total(String metric) {
    return new Run(List.of(), "", nodes).total(metric);
  }
}
