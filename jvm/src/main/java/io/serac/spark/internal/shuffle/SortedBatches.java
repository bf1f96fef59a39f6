package io.serac.spark.internal.shuffle;

import io.serac.spark.internal.bridge.NativeBatch;
import io.serac.spark.internal.bridge.NativeSorter;
import io.serac.spark.internal.bridge.PickedColumns;
import io.serac.spark.internal.catalyst.RowSelector;
import io.serac.spark.internal.metrics.NodeMetrics;
import io.serac.spark.internal.metrics.ShuffleMetrics;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.write.BatchHandOff;
import java.io.IOException;
import java.util.Iterator;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** A task's input in order, as batches. */
public final class SortedBatches implements RowSource {
  private final NativeSorter sorter;
  private final RowSelector output;
  private final NodeMetrics metrics;

  /** Reads all of {@code input}. */
  public SortedBatches(
      Iterator<InternalRow> input, KeyedRows rows, RowSelector output, NodeMetrics metrics)
      throws IOException {
    rows.startTask();
    this.sorter = new NativeSorter(Encoded.of(rows.spec()), rows.keptType());
    this.output = output;
    this.metrics = metrics;
    try (IncomingBatches batches = new IncomingBatches(input, rows)) {
      for (PickedColumns batch = batches.next(); batch != null; batch = batches.next()) {
        sorter.add(batch);
      }
    }
  }

  @Override
  public @Nullable InternalRow next() throws IOException {
    NativeBatch batch = sorter.next();
    if (batch != null) {
      metrics.of(ShuffleMetrics.SORTED_ROWS).add(batch.numRows());
      return new BatchHandOff(batch, output).toRow();
    }
    metrics.of(ShuffleMetrics.SORT_MEMORY).set(sorter.peakMemory());
    metrics.of(ShuffleMetrics.SPILLED_BYTES).add(sorter.spilledBytes());
    TaskContext.get().taskMetrics().incDiskBytesSpilled(sorter.spilledBytes());
    sorter.close();
    return null;
  }
}
