package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.fallback.TaskFallback;
import io.serac.spark.internal.write.RowWriter;
import io.serac.spark.internal.write.StockWriters;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.DataFile;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.OutputMetrics;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.write.DataWriter;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.execution.streaming.sources.MicroBatchWriterFactory;

/**
 * Creates the task writers of appends, overwrites and copy-on-write commands.
 *
 * @param stock the factory that Spark would have used without Serac
 * @param icebergFactory Iceberg's own factory. It is {@code stock} itself, except in a streaming
 *     write, where {@code stock} wraps it
 */
record IcebergWriterFactory(
    WritePlan plan, DataWriterFactory stock, Object icebergFactory, long epoch)
    implements DataWriterFactory {

  static IcebergWriterFactory of(WritePlan plan, DataWriterFactory stock) {
    WriteInternals internals = WriteInternals.get();
    return stock instanceof MicroBatchWriterFactory batch
        ? new IcebergWriterFactory(
            plan, stock, internals.factoryWithin(batch), internals.epoch(batch))
        : new IcebergWriterFactory(plan, stock, stock, 0);
  }

  @Override
  public DataWriter<InternalRow> createWriter(int partitionId, long taskId) {
    WriteTask task =
        WriteTask.of(
            icebergFactory, plan.queryId() + "-" + epoch, partitionId, taskId, plan.settings());
    try {
      plan.settings().requireNativeAttempt();
      return new Writer(IcebergDataFiles.writer(task, Objects.requireNonNull(plan.data())));
    } catch (UnsupportedException e) {
      TaskFallback.ofWrite(plan.settings(), plan.report(), task.table().name(), e);
      return StockWriters.wrap(DataWriter.class, stock.createWriter(partitionId, taskId));
    }
  }

  private record Writer(RowWriter<DataFile> rows) implements DataWriter<InternalRow> {
    @Override
    public void write(InternalRow row) throws IOException {
      rows.write(null, row);
    }

    /** Spark 4 calls this overload to pass a row together with its row lineage metadata. */
    @SuppressWarnings("MissingOverride") // Spark 3.5 has no such method
    public void write(InternalRow metadata, InternalRow row) throws IOException {
      rows.write(metadata, row);
    }

    @Override
    public WriterCommitMessage commit() throws IOException {
      List<DataFile> files = rows.finish();
      OutputMetrics output = TaskContext.get().taskMetrics().outputMetrics();
      output.setBytesWritten(files.stream().mapToLong(DataFile::fileSizeInBytes).sum());
      output.setRecordsWritten(files.stream().mapToLong(DataFile::recordCount).sum());
      return WriteInternals.get().message(files);
    }

    @Override
    public CustomTaskMetric[] currentMetricsValues() {
      return rows.metrics().toArray(CustomTaskMetric[]::new);
    }

    @Override
    public void abort() {
      rows.abort();
    }

    @Override
    public void close() {
      rows.close();
    }
  }
}
