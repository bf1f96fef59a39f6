package io.serac.spark.internal.bridge;

import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.KeyedSpec;
import java.io.IOException;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Copies Arrow arrays of another engine into native batches. It is closed when the task ends. */
public final class NativeImporter extends BatchProducer {
  /** {@code type} has the Spark types of the spec's fields. The spec's keys are not used. */
  public NativeImporter(Encoded<KeyedSpec> spec, StructType type) {
    super(start(spec), type, NativeImporter::free);
    CurrentTask.atEnd(this::close);
  }

  private static long start(Encoded<KeyedSpec> spec) {
    NativeMemory.requireMinimum();
    return create(spec.bytes());
  }

  /**
   * Takes over an {@code ArrowArray} and an {@code ArrowSchema} for each column, by their
   * addresses. Returns false, having released them, if their layout is not known.
   */
  public synchronized boolean load(long[] arrays, long[] schemas) throws IOException {
    takeBack();
    return load(handle(), arrays, schemas);
  }

  /** The next rows of what was loaded, or null once all are copied and the arrays released. */
  public synchronized @Nullable NativeBatch next() throws IOException {
    takeBack();
    return lend(nextBatch(handle()));
  }

  private static native long create(byte[] spec);

  private static native boolean load(long handle, long[] arrays, long[] schemas);

  private static native long nextBatch(long handle);

  private static native void free(long handle);
}
