package io.serac.spark.internal.write;

import io.serac.spark.internal.bridge.BatchBuilder;
import io.serac.spark.internal.bridge.NativeWriter;
import io.serac.spark.internal.bridge.PickedColumns;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.metrics.WriteMetrics;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.WriteSpec;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.ProjectingInternalRow;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Writes one task's rows to data files, for any table format.
 *
 * <p>Rows are gathered into batches for the native writer. A batch that a native scan hands over
 * goes to that writer as it is.
 */
public final class RowWriter<F> implements AutoCloseable {
  private final StructType rowType;
  private final TableFiles<F> files;
  private final NativeWriter writer;
  private final BatchBuilder pending;

  /** For each column that is missing from the rows, its index in the metadata row. */
  private int @Nullable [] metadataColumns;

  /** The size at which the pending rows are written, or zero before the first row. */
  private long batchBytes;

  private long rows;
  private long columnarRows;
  private long peakMemory;

  /**
   * Starts a write. {@code rowType} has the Spark type of each of the spec's fields.
   *
   * @throws UnsupportedException if the task must use the stock writer
   */
  public RowWriter(
      Encoded<WriteSpec> spec, StructType rowType, TableFiles<F> files, Settings settings) {
    this.rowType = rowType;
    this.files = files;
    this.writer = new NativeWriter(spec, files, settings.memoryMax());
    this.pending = new BatchBuilder(rowType);
  }

  /**
   * Writes a row. Spark 4 leaves the last columns, those of row lineage, out of the row. They are
   * taken from {@code metadata}, or are null if there is none.
   */
  public void write(@Nullable InternalRow metadata, InternalRow row) throws IOException {
    BatchHandOff handOff = BatchHandOff.from(row);
    if (handOff == null) {
      gather(metadata, row);
      return;
    }
    PickedColumns columns = handOff.nativeColumns();
    if (columns != null) {
      flush();
      writer.write(columns);
      rows += handOff.numRows();
      columnarRows += handOff.numRows();
      peakMemory = writer.peakMemory();
    } else {
      for (Iterator<InternalRow> batch = handOff.rows(); batch.hasNext(); ) {
        gather(null, batch.next());
      }
    }
  }

  private void gather(@Nullable InternalRow metadata, InternalRow row) throws IOException {
    if (batchBytes == 0) {
      // Memory is reserved only now, since a task may sort for a long time before its first row.
      batchBytes = writer.reserveForRows();
    }
    int width = rowType.size();
    int own = Math.min(width, row.numFields());
    for (int column = 0; column < own; column++) {
      pending.set(column, row, column);
    }
    for (int column = own; column < width; column++) {
      if (metadata == null) {
        pending.setNull(column);
      } else {
        pending.set(column, metadata, metadataColumns(metadata, own)[column]);
      }
    }
    pending.endRow();
    rows++;
    if (pending.isFull(batchBytes)) {
      flush();
    }
  }

  private int[] metadataColumns(InternalRow metadata, int first) {
    if (metadataColumns == null) {
      String[] names = rowType.fieldNames();
      metadataColumns = new int[names.length];
      for (int column = first; column < names.length; column++) {
        metadataColumns[column] =
            ((ProjectingInternalRow) metadata).schema().fieldIndex(names[column]);
      }
    }
    return metadataColumns;
  }

  private void flush() throws IOException {
    if (!pending.isEmpty()) {
      writer.write(pending);
      pending.clear(batchBytes);
      peakMemory = writer.peakMemory();
    }
  }

  /** Finishes the open files, and returns all the files that the task wrote. */
  public List<F> finish() throws IOException {
    flush();
    writer.finish();
    // A task is killed when its job fails, and nobody would then delete the files that it reports.
    TaskContext task = TaskContext.get();
    if (task != null) {
      task.killTaskIfInterrupted();
    }
    return files.finished();
  }

  public Stream<CustomTaskMetric> metrics() {
    return Stream.of(
        WriteMetrics.ROWS.at(rows),
        WriteMetrics.COLUMNAR_ROWS.at(columnarRows),
        WriteMetrics.PEAK_MEMORY.at(peakMemory));
  }

  /** Deletes every file, finished or not. */
  public void abort() {
    close();
    files.discard();
  }

  @Override
  public void close() {
    writer.close();
    pending.close();
  }
}
