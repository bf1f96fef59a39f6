package io.serac.spark.internal.plan.scan;

import io.serac.spark.internal.catalyst.Forwarding;
import io.serac.spark.internal.iceberg.changes.ChangeScan;
import io.serac.spark.internal.iceberg.scan.IcebergScans;
import io.serac.spark.internal.metrics.ScanMetrics;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;

/** An Iceberg scan whose input partitions are planned by the stock scan and read by Serac. */
public final class NativeScan extends ForwardingScan {
  private final PartitionReaderFactory readers;
  private final boolean takesFilters;

  NativeScan(Scan stock, String table, PartitionReaderFactory readers) {
    super(stock, table, null);
    this.readers = readers;
    this.takesFilters = stock instanceof ChangeScan || IcebergScans.takesFilters(stock);
  }

  /** Whether an operator above the scan may give it a filter of its own. */
  public boolean takesFilters() {
    return takesFilters;
  }

  @Override
  public String description() {
    return "[Serac] " + super.description();
  }

  @Override
  public Batch toBatch() {
    return new WrappedBatch(super.toBatch(), readers);
  }

  @Override
  public MicroBatchStream toMicroBatchStream(String checkpoint) {
    return Forwarding.whole(
        MicroBatchStream.class,
        super.toMicroBatchStream(checkpoint),
        Map.of("createReaderFactory", (none, original) -> readers));
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return Stream.concat(Arrays.stream(super.supportedCustomMetrics()), ScanMetrics.declared())
        .toArray(CustomMetric[]::new);
  }

  /**
   * The stock batch with Serac's readers. It is a record for the sake of {@code equals}: Spark
   * reuses an exchange only if the batches below it are equal.
   */
  private record WrappedBatch(Batch stock, PartitionReaderFactory readers) implements Batch {
    @Override
    public InputPartition[] planInputPartitions() {
      return stock.planInputPartitions();
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
      return readers;
    }
  }
}
