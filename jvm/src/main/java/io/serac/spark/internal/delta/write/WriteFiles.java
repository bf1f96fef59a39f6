package io.serac.spark.internal.delta.write;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.metrics.Metric;
import io.serac.spark.internal.metrics.NodeMetrics;
import io.serac.spark.internal.metrics.WriteMetrics;
import io.serac.spark.internal.plan.operator.RowOperator;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.WriteSpec;
import io.serac.spark.internal.write.BatchHandOff;
import io.serac.spark.internal.write.RowWriter;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.errors.QueryExecutionErrors;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The operator that writes each task's rows, and returns one {@link TaskResult} for it.
 *
 * @param checks Delta's expressions that throw if a row violates a constraint
 */
record WriteFiles(
    Encoded<WriteSpec> spec,
    StructType rowType,
    List<Expression> checks,
    FileNames names,
    @Nullable FileStatistics statistics,
    @Nullable FileStatistics identities,
    CalendarCheck calendar,
    Settings settings)
    implements RowOperator {
  private static final Attribute RESULT = Plans.newColumn("files", DataTypes.BinaryType);

  @Override
  public String name() {
    return "SeracDeltaWrite";
  }

  @Override
  public String details() {
    return names.table();
  }

  @Override
  public List<Attribute> output(List<Attribute> input) {
    return List.of(RESULT);
  }

  @Override
  public Stream<Metric> declaredMetrics() {
    return Stream.of(WriteMetrics.ROWS, WriteMetrics.COLUMNAR_ROWS, WriteMetrics.PEAK_MEMORY);
  }

  @Override
  public JavaRDD<InternalRow> apply(JavaRDD<InternalRow> input, NodeMetrics metrics) {
    return input.mapPartitions(rows -> List.of(runTask(rows, metrics).toRow()).iterator());
  }

  /** Public because a function that Spark serializes refers to it. */
  public TaskResult runTask(Iterator<InternalRow> rows, NodeMetrics metrics) throws Exception {
    if (TaskContext.getPartitionId() != 0) {
      // Delta's later tasks fetch their first row early, so an error in that is not wrapped.
      @SuppressWarnings("checkstyle:UnusedLocalVariable")
      boolean unused = rows.hasNext();
    }
    try (var writer = new RowWriter<>(spec, rowType, new DeltaFiles(this), settings)) {
      try {
        TaskResult result = write(rows, writer);
        writer
            .metrics()
            .forEach(
                metric ->
                    Objects.requireNonNull(metrics.byName().get(metric.name()))
                        .add(metric.value()));
        return result;
      } catch (Throwable failure) {
        writer.abort();
        if (failure instanceof FetchFailedException) {
          throw failure;
        }
        throw (Exception)
            QueryExecutionErrors.taskFailedWhileWritingRowsError(names.table(), failure);
      }
    }
  }

  private TaskResult write(Iterator<InternalRow> rows, RowWriter<TaskResult> writer)
      throws IOException {
    UnsafeProjection check = checks.isEmpty() ? null : UnsafeProjection.create(Scala.list(checks));
    while (rows.hasNext()) {
      InternalRow row = rows.next();
      if (check != null) {
        BatchHandOff batch = BatchHandOff.from(row);
        if (batch == null) {
          check.apply(row);
        } else {
          batch.views().forEachRemaining(check::apply);
        }
      }
      writer.write(null, row);
    }
    return writer.finish().get(0);
  }
}
