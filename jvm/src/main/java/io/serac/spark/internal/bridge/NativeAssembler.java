package io.serac.spark.internal.bridge;

import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.KeyedSpec;
import java.io.IOException;
import java.util.Objects;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Makes native batches of a {@link NativeSplitter}'s pieces, or of Spark's rows. It is closed when
 * the task ends.
 */
public final class NativeAssembler extends BatchProducer {
  /** {@code type} has the Spark types of the spec's fields. The spec's keys are not used. */
  public NativeAssembler(Encoded<KeyedSpec> spec, StructType type) {
    super(create(spec.bytes()), type, NativeAssembler::free);
    CurrentTask.atEnd(this::close);
  }

  /** Adds a piece, and returns whether it is time for the {@link #next} batch. */
  public synchronized boolean add(byte[] piece) throws IOException {
    takeBack();
    return add(handle(), piece);
  }

  /** The pieces that were added since the last batch, or null if there are none. */
  public synchronized @Nullable NativeBatch next() throws IOException {
    takeBack();
    return lend(nextBatch(handle()));
  }

  /** Reserves memory for gathering rows, and returns how many bytes a batch of them may have. */
  public synchronized long reserveForRows() throws IOException {
    takeBack();
    return reserveForRows(handle());
  }

  /** A copy of the builder's rows. */
  public synchronized PickedColumns copyOf(BatchBuilder rows) throws IOException {
    takeBack();
    NativeBatch batch = lend(copyRows(handle(), rows.export(), rows.bytes()));
    return PickedColumns.all(Objects.requireNonNull(batch));
  }

  private static native long create(byte[] spec);

  private static native boolean add(long handle, byte[] piece);

  private static native long nextBatch(long handle);

  private static native long reserveForRows(long handle);

  private static native long copyRows(long handle, long address, long bytes);

  private static native void free(long handle);
}
