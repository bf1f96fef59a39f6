package io.serac.spark.internal.shuffle;

import io.serac.spark.internal.bridge.NativeAssembler;
import io.serac.spark.internal.bridge.NativeBatch;
import io.serac.spark.internal.catalyst.RowSelector;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.write.BatchHandOff;
import java.io.IOException;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** The {@link Pieces} that reach a task, as batches. */
public final class AssembledBatches implements RowSource {
  private final Iterator<InternalRow> pieces;
  private final NativeAssembler assembler;
  private final RowSelector output;

  public AssembledBatches(Iterator<InternalRow> pieces, KeyedRows rows, RowSelector output) {
    rows.startTask();
    this.pieces = pieces;
    this.assembler = new NativeAssembler(Encoded.of(rows.spec()), rows.type());
    this.output = output;
  }

  @Override
  public @Nullable InternalRow next() throws IOException {
    boolean isFull = false;
    while (!isFull && pieces.hasNext()) {
      isFull = assembler.add(pieces.next().getBinary(Pieces.PIECE_COLUMN));
    }
    NativeBatch batch = assembler.next();
    if (batch == null) {
      assembler.close();
      return null;
    }
    return new BatchHandOff(batch, output).toRow();
  }
}
