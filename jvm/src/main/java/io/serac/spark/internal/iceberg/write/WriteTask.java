package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.Settings;
import java.util.Objects;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.OutputFileFactory;

/** One attempt at one part of a write. Its files are named as Iceberg would name them. */
public record WriteTask(
    Table table,
    int sortOrderId,
    String operationId,
    int partitionId,
    long taskId,
    Settings settings) {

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
    // Before Iceberg 1.11 this reads the table's metadata, which a CTAS does not have yet.
    return sortOrderId == 0
        ? SortOrder.unsorted()
        : Objects.requireNonNull(table.sortOrders().get(sortOrderId));
  }

  OutputFileFactory dataFiles() {
    return files(FileFormat.PARQUET).build();
  }

  OutputFileFactory puffinFiles() {
    return files(FileFormat.PUFFIN).suffix("deletes").build();
  }

  private OutputFileFactory.Builder files(FileFormat format) {
    return OutputFileFactory.builderFor(table, partitionId, taskId)
        .format(format)
        .operationId(operationId);
  }
}
