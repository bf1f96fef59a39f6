package io.serac.spark.internal.bridge;

import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.KeySample;
import io.serac.spark.internal.spec.KeyedSpec;
import io.serac.spark.internal.spec.SpecCodec;

/** Chooses random keys among one task's rows. */
public final class NativeSampler implements AutoCloseable {
  private final long handle;

  /** Starts a sample of up to {@code capacity} keys. */
  public NativeSampler(Encoded<KeyedSpec> spec, int capacity, long seed) {
    handle = create(spec.bytes(), capacity, seed);
  }

  public void add(PickedColumns rows) {
    add(handle, rows.batch().handle(), rows.indexes());
  }

  public KeySample sample() {
    return SpecCodec.decode(result(handle), KeySample.class);
  }

  @Override
  public void close() {
    free(handle);
  }

  private static native long create(byte[] spec, int capacity, long seed);

  private static native void add(long handle, long batch, int[] columns);

  private static native byte[] result(long handle);

  private static native void free(long handle);
}
