package io.serac.spark.internal.bridge;

import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.FilterSpec;
import java.util.Iterator;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * A batch of rows in native memory. Spark reads it as columns, and a native writer accepts it
 * without a copy.
 *
 * <p>A batch is reference-counted. Its reader holds one reference until it is asked for the next
 * batch or is closed. Code that needs the batch for longer must {@link #retain} it before then.
 */
public final class NativeBatch extends ColumnarBatch {
  private final Ownership ownership;
  private final StructType schema;
  private boolean hasVectors;
  private @Nullable Encoded<FilterSpec> passed;

  /**
   * The native handle and its reference count. This is a separate object so that a {@code Cleaner}
   * can release the handle after the batch has become unreachable.
   */
  record Ownership(long handle, AtomicInteger references) {
    void release() {
      if (references.decrementAndGet() == 0) {
        free(handle);
      }
    }
  }

  private NativeBatch(long handle, StructType schema) {
    super(new ColumnVector[schema.size()], rows(handle));
    this.ownership = new Ownership(handle, new AtomicInteger(1));
    this.schema = schema;
  }

  /**
   * Takes ownership of a handle from the native library. The handle is freed if wrapping it fails.
   */
  static NativeBatch adopt(long handle, StructType schema) {
    try {
      return new NativeBatch(handle, schema);
    } catch (RuntimeException | Error e) {
      free(handle);
      throw e;
    }
  }

  /**
   * Keeps the batch valid until a matching {@link #release}, whatever its reader does. The batch's
   * memory is reserved from the budget, which may make the task wait.
   */
  public NativeBatch retain() {
    reserve(handle());
    ownership.references.incrementAndGet();
    return this;
  }

  /** Gives up a reference that {@link #retain} took. The last one frees the memory. */
  public void release() {
    ownership.release();
  }

  /**
   * Moves some columns, in Spark's own Arrow layouts, into the empty {@code ArrowArray} at {@code
   * address}. That array keeps their memory alive by itself, outside the budget.
   */
  public void exportPlain(int[] columns, long address) {
    exportPlain(handle(), columns, address);
  }

  private static native void exportPlain(long handle, int[] columns, long address);

  /** Whether every row is known to pass the conditions of this very {@code filter}. */
  @SuppressWarnings("ReferenceEquality")
  public boolean hasPassed(Encoded<FilterSpec> filter) {
    return passed == filter;
  }

  void markAsPassed(Encoded<FilterSpec> filter) {
    passed = filter;
  }

  /**
   * Makes the column vectors when they are first needed. That expands dictionaries of numbers,
   * which is wasted on a batch that only native code reads.
   */
  private void makeVectors() {
    if (hasVectors) {
      return;
    }
    ColumnVector[] vectors = NativeColumnVector.columns(new ArrowArray(address(handle())), schema);
    for (int index = 0; index < vectors.length; index++) {
      columns[index] = vectors[index];
      if (vectors[index] instanceof NativeColumnVector vector) {
        vector.owner = this;
      }
    }
    hasVectors = true;
  }

  @Override
  public ColumnVector column(int ordinal) {
    makeVectors();
    return super.column(ordinal);
  }

  @Override
  public InternalRow getRow(int row) {
    makeVectors();
    return super.getRow(row);
  }

  @Override
  public Iterator<InternalRow> rowIterator() {
    makeVectors();
    return super.rowIterator();
  }

  /** Does nothing, since the batch is freed by its last {@link #release}. */
  @Override
  public void close() {}

  /** Does nothing either. Spark 4 calls this between batches. */
  @SuppressWarnings("MissingOverride") // Spark 3.5 lacks the method
  public void closeIfFreeable() {}

  long handle() {
    return ownership.handle;
  }

  Ownership ownership() {
    return ownership;
  }

  private static native long address(long handle);

  private static native int rows(long handle);

  private static native void reserve(long handle);

  /**
   * Lays out rows in {@code UnsafeRow} format for {@link #copyRows}, and returns how many it laid
   * out. The batches of a reader share one buffer for this, so only one may be laid out at a time.
   */
  static native int layOutRows(long handle, int[] columns, int from, int to, int[] offsets);

  static native void copyRows(long handle, byte[] target);

  private static native void free(long handle);
}
