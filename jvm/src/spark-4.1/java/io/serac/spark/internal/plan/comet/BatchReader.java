package io.serac.spark.internal.plan.comet;

import io.serac.spark.internal.bridge.NativeBatch;
import io.serac.spark.internal.catalyst.ColumnSelection;
import io.serac.spark.internal.catalyst.RowSelector;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.error.UnsupportedException;
import java.io.IOException;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.Data;
import org.apache.comet.shaded.arrow.memory.BufferAllocator;
import org.apache.comet.shaded.arrow.vector.VectorSchemaRoot;
import org.apache.comet.shaded.arrow.vector.VectorUnloader;
import org.apache.comet.shaded.arrow.vector.ipc.ArrowReader;
import org.apache.comet.shaded.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.comet.execution.arrow.ArrowWriter;
import org.apache.spark.sql.comet.execution.arrow.CometArrowStream$;
import org.apache.spark.sql.comet.util.Utils$;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.Iterator;

/**
 * Gives a scan's batches to Comet. A native batch crosses through the Arrow C data interface, and
 * Comet's last release of it frees its memory. A stock reader's batch is copied.
 */
final class BatchReader extends ArrowReader {
  private final Iterator<ColumnarBatch> batches;
  private final RowSelector columns;
  private final Schema schema;
  private final SQLMetric sharedRows;

  BatchReader(
      BufferAllocator allocator,
      Iterator<ColumnarBatch> batches,
      ColumnSelection columns,
      StructType schema,
      SQLMetric sharedRows) {
    super(allocator);
    this.batches = batches;
    this.columns = new RowSelector(columns);
    this.schema =
        Utils$.MODULE$.toArrowSchema(
            schema.asNullable(), CometArrowStream$.MODULE$.NATIVE_TIMEZONE());
    this.sharedRows = sharedRows;
  }

  @Override
  public boolean loadNextBatch() throws IOException {
    prepareLoadNextBatch();
    if (!batches.hasNext()) {
      return false;
    }
    ColumnarBatch batch = batches.next();
    if (batch instanceof NativeBatch own) {
      share(own);
    } else {
      copy(batch);
    }
    return true;
  }

  private void share(NativeBatch batch) throws IOException {
    try (ArrowArray array = ArrowArray.allocateNew(allocator)) {
      batch.exportPlain(columns.selection().indexes(), array.memoryAddress());
      Data.importIntoVectorSchemaRoot(allocator, array, getVectorSchemaRoot(), null);
    } catch (UnsupportedException refusal) {
      // Comet would change a string that is not UTF-8, or fail on it later.
      throw new UnsupportedOperationException(
          "Serac cannot hand a batch to Comet (%s). Set %s=false for this statement"
              .formatted(refusal.reason(), Setting.COMET.key()),
          refusal);
    }
    sharedRows.add(batch.numRows());
  }

  /** The rows go into new vectors, since Comet may still hold the last batch's. */
  private void copy(ColumnarBatch batch) {
    try (VectorSchemaRoot copied = VectorSchemaRoot.create(schema, allocator)) {
      ArrowWriter writer = ArrowWriter.create(copied, batch.numRows());
      columns.rowsOf(batch).forEachRemaining(writer::write);
      writer.finish();
      loadRecordBatch(new VectorUnloader(copied).getRecordBatch());
    }
  }

  @Override
  protected Schema readSchema() {
    return schema;
  }

  @Override
  public long bytesRead() {
    return 0;
  }

  /** The scan closes its own reader when its task ends. */
  @Override
  protected void closeReadSource() {}
}
