package io.serac.spark.internal.iceberg.scan;

import io.serac.spark.internal.bridge.FileSource;
import io.serac.spark.internal.iceberg.io.FileIoSource;
import io.serac.spark.internal.read.ScanRequest;
import io.serac.spark.internal.read.Split;
import io.serac.spark.internal.read.TaskReader;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.spark.source.metrics.TaskNumDeletes;
import org.apache.iceberg.spark.source.metrics.TaskNumSplits;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Adapts {@link TaskReader} to the interface through which Spark reads one input partition. */
public final class IcebergReader implements PartitionReader<ColumnarBatch> {
  private final TaskReader reader;
  private final int splitCount;
  private @Nullable ColumnarBatch batch;

  public IcebergReader(ScanRequest request, TableRead read, List<? extends Split> splits) {
    FileSource files = FileIoSource.of(read.io(), request.settings());
    this.reader = new TaskReader(request, files, read.table().name(), splits);
    this.splitCount = splits.size();
  }

  @Override
  public boolean next() throws IOException {
    batch = reader.next();
    return batch != null;
  }

  @Override
  public ColumnarBatch get() {
    return Objects.requireNonNull(batch);
  }

  /** Serac's metrics, and the two that Iceberg's own reader reports. */
  @Override
  public CustomTaskMetric[] currentMetricsValues() {
    TaskReader.Progress progress = reader.progress();
    List<CustomTaskMetric> values = progress.metrics();
    values.add(new TaskNumSplits(splitCount));
    values.add(new TaskNumDeletes(progress.deletedRows()));
    return values.toArray(CustomTaskMetric[]::new);
  }

  @Override
  public void close() throws IOException {
    batch = null;
    InputFileBlockHolder.unset();
    reader.close();
  }
}
