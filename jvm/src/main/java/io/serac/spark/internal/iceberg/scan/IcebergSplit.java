package io.serac.spark.internal.iceberg.scan;

import io.serac.spark.internal.iceberg.IcebergTypes;
import io.serac.spark.internal.read.Batches;
import io.serac.spark.internal.read.ScanRequest;
import io.serac.spark.internal.read.Split;
import io.serac.spark.internal.spec.SplitSpec;
import java.io.IOException;
import org.apache.iceberg.FileScanTask;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;

/** Adapts one of Iceberg's file scan tasks to the {@link Split} interface. */
record IcebergSplit(
    FileScanTask task,
    ScanPartition partition,
    ScanRequest request,
    PartitionReaderFactory stockReaders)
    implements Split {

  @Override
  public String location() {
    return task.file().location();
  }

  /** Tells Spark what {@code input_file_name()} is to return, as Iceberg's own reader does. */
  @Override
  public void begin() {
    InputFileBlockHolder.set(location(), task.start(), task.length());
  }

  @Override
  public SplitSpec toSpec() {
    // A stream's files are not known when it is planned.
    IcebergScans.checkFiles(task);
    return IcebergSpecs.split(partition.read(), task);
  }

  /**
   * Opens Iceberg's reader, and forces its row reader for variants, since only that reader can
   * reassemble a shredded one. Iceberg itself chooses by a table property, and so fails on a file
   * that was shredded before the property was removed.
   */
  @Override
  public Batches openOnStock() throws IOException {
    boolean hasVariants = IcebergTypes.hasVariants(partition.read().projection());
    PartitionReaderFactory readers =
        hasVariants ? ScanInternals.get().stockRowReaders() : stockReaders;
    return new StockIcebergReader(
        readers, partition, task, request.schema(), request.settings().batchSize());
  }
}
