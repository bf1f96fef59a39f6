package io.serac.spark.internal.shuffle;

import io.serac.spark.internal.bridge.BatchBuilder;
import io.serac.spark.internal.bridge.CurrentTask;
import io.serac.spark.internal.bridge.NativeAssembler;
import io.serac.spark.internal.bridge.PickedColumns;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.write.BatchHandOff;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/**
 * Turns a task's input into native batches, whether it comes as rows or in hand-offs. Any columns
 * after those that a step needs are left out.
 */
final class IncomingBatches implements AutoCloseable {
  private final Iterator<InternalRow> input;
  private final int width;
  private final NativeAssembler assembler;
  private final BatchBuilder pending;

  /** What is left of a stock reader's batch. */
  private Iterator<InternalRow> stockRows = Collections.emptyIterator();

  /** A batch that arrived after the pending rows. It is valid until the input is asked again. */
  private @Nullable PickedColumns waiting;

  IncomingBatches(Iterator<InternalRow> input, KeyedRows rows) {
    this.input = input;
    this.width = rows.type().size();
    this.assembler = new NativeAssembler(Encoded.of(rows.spec()), rows.type());
    this.pending = new BatchBuilder(rows.type());
    CurrentTask.atEnd(pending::close);
  }

  /** The next batch, which is valid until the next call, or null at the end. */
  @Nullable PickedColumns next() throws IOException {
    long limit = 0;
    for (InternalRow row = nextRow(); row != null; row = nextRow()) {
      if (limit == 0) {
        limit = assembler.reserveForRows();
      }
      for (int column = 0; column < width; column++) {
        pending.set(column, row, column);
      }
      pending.endRow();
      if (pending.isFull(limit)) {
        break;
      }
    }
    PickedColumns batch = waiting;
    if (pending.isEmpty()) {
      waiting = null;
    } else {
      batch = assembler.copyOf(pending);
      pending.clear(limit);
    }
    return batch;
  }

  /** The next ordinary row, or null if a native batch or the end comes first. */
  private @Nullable InternalRow nextRow() {
    while (!stockRows.hasNext()) {
      if (waiting != null || !input.hasNext()) {
        return null;
      }
      InternalRow row = input.next();
      BatchHandOff handOff = BatchHandOff.from(row);
      if (handOff == null) {
        return row;
      }
      PickedColumns columns = handOff.nativeColumns();
      if (columns == null) {
        stockRows = handOff.rows();
      } else {
        waiting = new PickedColumns(columns.batch(), Arrays.copyOf(columns.indexes(), width));
      }
    }
    return stockRows.next();
  }

  @Override
  public void close() {
    assembler.close();
    pending.close();
  }
}
