package io.serac.spark.internal.bridge;

import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.KeyedSpec;
import java.io.IOException;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Sorts one task's rows, on disk if need be. It is closed when the task ends. */
public final class NativeSorter extends BatchProducer {
  /** {@code output} has the Spark types of the fields that the spec keeps. */
  public NativeSorter(Encoded<KeyedSpec> spec, StructType output) {
    super(create(spec.bytes()), output, NativeSorter::free);
    CurrentTask.atEnd(this::close);
  }

  /** Throws {@link UnsupportedException} unless the core can sort and hash by the spec's keys. */
  public static void check(Encoded<KeyedSpec> spec) {
    checkSpec(spec.bytes());
  }

  /** Adds a copy of the rows. */
  public synchronized void add(PickedColumns rows) throws IOException {
    checkOpen();
    add(handle(), rows.batch().handle(), rows.indexes());
  }

  /** The next rows in order, or null after the last. */
  public synchronized @Nullable NativeBatch next() throws IOException {
    CurrentTask.failIfKilled();
    takeBack();
    return lend(nextBatch(handle()));
  }

  public synchronized long spilledBytes() {
    return spilledBytes(handle());
  }

  public synchronized long peakMemory() {
    return peakMemory(handle());
  }

  private static native void checkSpec(byte[] spec);

  private static native long create(byte[] spec);

  private static native void add(long handle, long batch, int[] columns) throws IOException;

  private static native long nextBatch(long handle) throws IOException;

  private static native long spilledBytes(long handle);

  private static native long peakMemory(long handle);

  private static native void free(long handle);
}
