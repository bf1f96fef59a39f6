package io.serac.spark.internal.bridge;

import io.serac.spark.internal.spec.SpecCodec;
import io.serac.spark.internal.spec.VectorsResult;
import io.serac.spark.internal.spec.VectorsSpec;
import java.io.IOException;

/**
 * Collects the deleted row positions of several data files in native memory. The caller identifies
 * the files by numbering them from zero.
 */
public final class NativeDeletionVectors implements AutoCloseable {
  private static final int BATCH = 8192;

  private final long handle;
  private final int[] files = new int[BATCH];
  private final long[] positions = new long[BATCH];
  private int pending;

  /**
   * Starts with no positions.
   *
   * @throws UnsupportedException if the native library did not load
   */
  public NativeDeletionVectors(long memoryMax) {
    NativeLibrary.require();
    NativeMemory.limitTo(memoryMax);
    long created = create();
    CurrentTask.atEnd(() -> free(created));
    this.handle = created;
  }

  public void add(int file, long position) {
    files[pending] = file;
    positions[pending] = position;
    if (++pending == BATCH) {
      flush();
    }
  }

  /**
   * Adds the positions in a blob that {@link #take} returned, in this task or another, and returns
   * their number.
   */
  public long add(int file, byte[] blob) {
    return mergeBlob(handle, file, blob);
  }

  /**
   * Adds the rows that a batch marks as deleted. Its columns are {@code _pos} and {@code _deleted}.
   */
  public void add(int file, NativeBatch marked) {
    addMarked(handle, file, marked.handle());
  }

  /**
   * Adds the positions in a column of a scan's batch. Adds none and returns false unless the column
   * {@code path} shows that all rows are from one file.
   */
  public boolean add(int file, PickedColumns rows, int path, int position) {
    int[] columns = rows.indexes();
    return addColumn(handle, file, rows.batch().handle(), columns[path], columns[position]);
  }

  /** Removes a file's positions, and returns them as a deletion vector blob. */
  public byte[] take(int file) {
    flush();
    return takeBlob(handle, file);
  }

  /** Writes one Puffin file to {@code sink}, with a vector for each data file of {@code spec}. */
  public VectorsResult write(VectorsSpec spec, FileSource earlierDeletes, SinkFile sink)
      throws IOException {
    flush();
    byte[] result = writePuffin(handle, SpecCodec.encode(spec), earlierDeletes, sink);
    return SpecCodec.decode(result, VectorsResult.class);
  }

  /**
   * Gives {@code writer} the rows of a position delete file for the data files of {@code spec},
   * whose numbers are {@code numbers}.
   */
  public void write(VectorsSpec spec, int[] numbers, FileSource earlierDeletes, NativeWriter writer)
      throws IOException {
    flush();
    writeRows(handle, SpecCodec.encode(spec), numbers, earlierDeletes, writer.handle());
  }

  private void flush() {
    int count = pending;
    pending = 0;
    if (count > 0) {
      addAll(handle, files, positions, count);
    }
  }

  @Override
  public void close() {
    free(handle);
  }

  private static native long create();

  private static native void addAll(long handle, int[] files, long[] positions, int count);

  private static native void addMarked(long handle, int file, long batch);

  private static native boolean addColumn(
      long handle, int file, long batch, int path, int position);

  private static native void writeRows(
      long handle, byte[] spec, int[] numbers, FileSource files, long writer) throws IOException;

  private static native long mergeBlob(long handle, int file, byte[] blob);

  private static native byte[] takeBlob(long handle, int file);

  private static native byte[] writePuffin(
      long handle, byte[] spec, FileSource files, SinkFile sink) throws IOException;

  private static native void free(long handle);
}
