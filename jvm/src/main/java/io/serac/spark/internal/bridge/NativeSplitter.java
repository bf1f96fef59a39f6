package io.serac.spark.internal.bridge;

import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.ShuffleSpec;

/** Cuts one task's batches into pieces for a shuffle. It is closed when the task ends. */
public final class NativeSplitter implements AutoCloseable {
  /** What {@link #advance} returns after a batch's last piece. */
  public static final int DONE = -1;

  private final long handle;

  public NativeSplitter(Encoded<ShuffleSpec> spec) {
    long created = create(spec.bytes());
    CurrentTask.atEnd(() -> free(created));
    handle = created;
  }

  /** Starts on a batch. */
  public void load(PickedColumns rows) {
    load(handle, rows.batch().handle(), rows.indexes());
  }

  /** Makes the batch's next {@link #piece}, and returns its shuffle partition. */
  public int advance() {
    return advance(handle);
  }

  public byte[] piece() {
    return piece(handle);
  }

  @Override
  public void close() {
    free(handle);
  }

  private static native long create(byte[] spec);

  private static native void load(long handle, long batch, int[] columns);

  private static native int advance(long handle);

  private static native byte[] piece(long handle);

  private static native void free(long handle);
}
