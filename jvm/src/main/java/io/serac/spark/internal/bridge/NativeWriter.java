package io.serac.spark.internal.bridge;

import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.FileResult;
import io.serac.spark.internal.spec.Partition;
import io.serac.spark.internal.spec.SpecCodec;
import io.serac.spark.internal.spec.WriteSpec;
import java.io.IOException;

/** One task's native Parquet writer. It partitions the rows, and ends each file when it is full. */
public final class NativeWriter implements AutoCloseable {
  private final long handle;

  /**
   * Starts a write whose files go to {@code destination}.
   *
   * @throws UnsupportedException if the native library did not load, the spec cannot be written, or
   *     the budget is too small for any native work
   */
  public NativeWriter(Encoded<WriteSpec> spec, FileDestination destination, long memoryMax) {
    NativeLibrary.require();
    NativeMemory.limitTo(memoryMax);
    NativeMemory.requireMinimum();
    long created = create(spec.bytes(), new Callbacks(destination));
    CurrentTask.atEnd(() -> free(created));
    this.handle = created;
  }

  /** Throws {@link UnsupportedException} if the spec cannot be written natively. */
  public static void check(Encoded<WriteSpec> spec) {
    NativeLibrary.require();
    checkSpec(spec.bytes());
  }

  /**
   * Reserves memory for collecting rows into a batch, and waits for it if necessary. Returns the
   * number of bytes that a batch may hold.
   */
  public long reserveForRows() {
    return reserveForRows(handle);
  }

  /** Writes a copy of the builder's rows. */
  public void write(BatchBuilder rows) throws IOException {
    writeRows(handle, rows.export(), rows.bytes());
  }

  /** Writes columns of a native batch without a copy. */
  public void write(PickedColumns columns) throws IOException {
    writeBatch(handle, columns.batch().handle(), columns.indexes());
  }

  /** Ends every open file, and adds each to the destination. */
  public void finish() throws IOException {
    finishFiles(handle);
  }

  /** The most native memory that the open files have taken. */
  public long peakMemory() {
    return peakMemory(handle);
  }

  long handle() {
    return handle;
  }

  /** Drops any unfinished files. */
  @Override
  public void close() {
    free(handle);
  }

  /**
   * The methods that the native library calls through JNI. Each decodes its message and passes it
   * to the destination.
   */
  record Callbacks(FileDestination destination) {
    SinkFile create(byte[] partition, int openFiles) {
      return destination.create(SpecCodec.decode(partition, Partition.class), openFiles);
    }

    void add(byte[] file) throws IOException {
      destination.add(SpecCodec.decode(file, FileResult.class));
    }

    @SuppressWarnings("DoNotCallSuggester") // the native library passes the exception on
    void throwNotClustered(byte[] partition) {
      throw destination.notClustered(SpecCodec.decode(partition, Partition.class));
    }
  }

  private static native void checkSpec(byte[] spec);

  private static native long create(byte[] spec, Callbacks callbacks);

  private static native long reserveForRows(long handle);

  private static native long peakMemory(long handle);

  private static native void writeRows(long handle, long address, long bytes) throws IOException;

  private static native void writeBatch(long handle, long batch, int[] columns) throws IOException;

  private static native void finishFiles(long handle) throws IOException;

  private static native void free(long handle);
}
