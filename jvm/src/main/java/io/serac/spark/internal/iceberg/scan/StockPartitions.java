package io.serac.spark.internal.iceberg.scan;

import io.serac.spark.internal.read.ScanRequest;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;

/**
 * Opens the input partitions that Iceberg planned. {@code readers} take any split that is refused.
 */
record StockPartitions(PartitionReaderFactory readers) implements IcebergReaderFactory.Opener {
  @Override
  public IcebergReader open(ScanRequest request, InputPartition stock) {
    ScanPartition partition = ScanInternals.get().open(stock);
    return new IcebergReader(
        request,
        partition.read(),
        partition.splits().stream()
            .map(task -> new IcebergSplit(task, partition, request, readers))
            .toList());
  }
}
