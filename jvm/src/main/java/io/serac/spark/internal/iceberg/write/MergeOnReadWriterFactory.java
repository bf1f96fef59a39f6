package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.bridge.NativeLibrary;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.fallback.TaskFallback;
import io.serac.spark.internal.write.RowWriter;
import io.serac.spark.internal.write.StockWriters;
import org.apache.iceberg.DataFile;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DeltaWriter;
import org.apache.spark.sql.connector.write.DeltaWriterFactory;

/**
 * Creates the task writers of merge-on-read commands. {@link DeltaWriterFactory} is Spark's
 * interface for such commands, and has nothing to do with Delta Lake.
 */
record MergeOnReadWriterFactory(WritePlan plan, DeltaWriterFactory stock)
    implements DeltaWriterFactory {

  @Override
  public DeltaWriter<InternalRow> createWriter(int partitionId, long taskId) {
    WriteTask task = task(partitionId, taskId);
    RowWriter<DataFile> rows;
    try {
      plan.settings().requireNativeAttempt();
      NativeLibrary.require();
      rows = plan.data() == null ? null : IcebergDataFiles.writer(task, plan.data());
    } catch (UnsupportedException e) {
      if (plan.expectsBitmaps()) {
        // The rows hold bitmaps, which Iceberg's writer cannot read.
        throw e;
      }
      TaskFallback.ofWrite(plan.settings(), plan.report(), task.table().name(), e);
      return StockWriters.wrap(DeltaWriter.class, stock.createWriter(partitionId, taskId));
    }
    DeleteWriter deletes =
        plan.deleteColumns() == null
            ? new DeleteWriter.Stock(stock.createWriter(partitionId, taskId))
            : new NativeDeleteWriter(
                positionWriter(task), plan.deleteColumns(), plan.expectsBitmaps());
    return new MergeOnReadWriter(rows, deletes);
  }

  private PositionWriter positionWriter(WriteTask task) {
    var earlier = WriteInternals.get().earlierDeletes(stock);
    return plan.positionFiles() == null
        ? new DeletionVectorWriter(task, earlier)
        : new PositionFileWriter(task, plan.positionFiles(), earlier);
  }

  WriteTask task(int partitionId, long taskId) {
    return WriteTask.of(stock, plan.queryId(), partitionId, taskId, plan.settings());
  }
}
