package io.serac.spark.internal.files;

import io.serac.spark.internal.bridge.NativeBatch;
import io.serac.spark.internal.metrics.FileScanMetrics;
import io.serac.spark.internal.read.Batches;
import io.serac.spark.internal.read.ScanRequest;
import io.serac.spark.internal.read.Split;
import io.serac.spark.internal.read.TaskReader;
import io.serac.spark.internal.spec.SplitSpec;
import io.serac.spark.internal.storage.HadoopFile;
import io.serac.spark.internal.storage.StoredFile;
import io.serac.spark.internal.storage.TaskFiles;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;

/**
 * Opens a {@link TaskReader} for each split that Spark's file scan gives a task.
 *
 * @param inputRows a stream's count of its rows, which on stock includes the deleted ones
 */
record FileReaderFactory(
    ScanRequest request,
    StructType schema,
    FileSplits splits,
    StockFileReader stock,
    Broadcast<SerializableConfiguration> hadoop,
    FileScanMetrics metrics,
    @Nullable SQLMetric inputRows)
    implements Serializable {

  /** Returns a reader that has not opened its file yet. */
  TaskReader readerOf(PartitionedFile file) {
    TaskFiles files = new TaskFiles(this::locate, request.settings().localIo());
    return new TaskReader(request, files, splits.tableName(), List.of(splitOf(file)));
  }

  /**
   * Opens the file now rather than at the first batch, since this is where Spark expects the
   * exception for a missing file.
   */
  Batches open(TaskReader reader) throws IOException {
    boolean isOpen = false;
    try {
      reader.openNextSplit();
      isOpen = true;
    } finally {
      if (!isOpen) {
        reader.close();
      }
    }
    boolean hasVariants = PushedVariants.areIn(schema);
    return new Batches() {
      @Override
      public @Nullable ColumnarBatch next() throws IOException {
        ColumnarBatch batch = reader.next();
        return hasVariants && batch instanceof NativeBatch
            ? PushedVariants.finish(batch, schema)
            : batch;
      }

      @Override
      public void close() throws IOException {
        reader.close();
        TaskReader.Progress progress = reader.progress();
        metrics.add(progress.metrics());
        if (inputRows != null) {
          inputRows.add(progress.deletedRows());
        }
      }
    };
  }

  private Split splitOf(PartitionedFile file) {
    return new Split() {
      @Override
      public String location() {
        return file.toPath().toString();
      }

      @Override
      public SplitSpec toSpec() {
        return splits.specOf(file);
      }

      @Override
      public Batches openOnStock() {
        return stock.open(file);
      }
    };
  }

  private StoredFile locate(String location, long size) throws IOException {
    Path path = new Path(location);
    return new HadoopFile(path.getFileSystem(hadoop.value().value()), path);
  }
}
