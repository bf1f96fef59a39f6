package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.iceberg.io.DirectIo;
import io.serac.spark.internal.iceberg.io.FileIoSink;
import io.serac.spark.internal.spec.StoreObject;
import java.util.Objects;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.hadoop.HadoopOutputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.OutputFileFactory;

/**
 * One attempt of one task of a write, which names and opens that attempt's files. Files are named
 * as Iceberg would name them, plus a suffix by which an operator can find Serac's files.
 */
public record WriteTask(
    Table table,
    int sortOrderId,
    String operationId,
    int partitionId,
    long taskId,
    Settings settings) {

  /**
   * The most open files at which a task still uses direct I/O. Direct I/O buffers the upload parts
   * of each open file in memory, whereas FileIO buffers them on disk.
   */
  private static final int MAX_DIRECT_FILES = 4;

  static WriteTask of(
      Object stockFactory, String operationId, int partitionId, long taskId, Settings settings) {
    WriteInternals iceberg = WriteInternals.get();
    return new WriteTask(
        iceberg.table(stockFactory),
        iceberg.sortOrderId(stockFactory),
        operationId,
        partitionId,
        taskId,
        settings);
  }

  SortOrder sortOrder() {
    // Avoid sortOrders() for an unsorted write. Before Iceberg 1.11 it reads the table's metadata,
    // which does not exist yet during CREATE TABLE AS SELECT.
    return sortOrderId == 0
        ? SortOrder.unsorted()
        : Objects.requireNonNull(table.sortOrders().get(sortOrderId));
  }

  FileIoSink sink(EncryptedOutputFile location, int openFiles) {
    OutputFile file = location.encryptingOutputFile();
    StoreObject object = DirectIo.describe(table.io(), file.location(), settings);
    if (object != null && (file instanceof HadoopOutputFile || openFiles > MAX_DIRECT_FILES)) {
      DirectIo.warnOfFallbackToFileIo(
          file instanceof HadoopOutputFile
              ? "it uses Hadoop's settings"
              : "a task writes many partitions at once");
      object = null;
    }
    return new FileIoSink(file, object);
  }

  OutputFileFactory dataFiles() {
    return files(FileFormat.PARQUET).suffix("serac").build();
  }

  OutputFileFactory deleteFiles(FileFormat format) {
    return files(format).suffix("serac-deletes").build();
  }

  private OutputFileFactory.Builder files(FileFormat format) {
    return OutputFileFactory.builderFor(table, partitionId, taskId)
        .format(format)
        .operationId(operationId);
  }
}
