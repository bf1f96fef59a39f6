package io.serac.spark.internal.files;

import io.serac.spark.internal.read.Batches;
import java.io.Closeable;
import java.io.IOException;
import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;
import scala.runtime.AbstractFunction1;

/**
 * The function that Spark's file scan calls to read a split. Its iterator returns batches, or rows
 * if Spark asks for rows, as it does when the scan has too many columns for batches.
 */
final class SplitIterators extends AbstractFunction1<PartitionedFile, Iterator<InternalRow>>
    implements Serializable {
  private static final long serialVersionUID = 1;

  private final FileReaderFactory readers;
  private final boolean asBatches;
  private final @Nullable StructType unsafeRowSchema;

  /** Each task has its own copy of this function, and so of these readers. */
  private transient @Nullable ReadersAhead ahead;

  /** {@code unsafeRowSchema} is null unless rows must be converted to Spark's {@code UnsafeRow}. */
  SplitIterators(
      FileReaderFactory readers, boolean asBatches, @Nullable StructType unsafeRowSchema) {
    this.readers = readers;
    this.asBatches = asBatches;
    this.unsafeRowSchema = unsafeRowSchema;
  }

  /** Spark's file scan expects an iterator of rows even when the elements are batches. */
  @Override
  @SuppressWarnings("unchecked")
  public Iterator<InternalRow> apply(PartitionedFile split) {
    if (ahead == null) {
      ahead = new ReadersAhead(readers::readerOf);
    }
    try {
      return (Iterator<InternalRow>) (Iterator<?>) new Output(readers.open(ahead.take(split)));
    } catch (IOException e) {
      throw sneakyThrow(e);
    }
  }

  /**
   * Throws the checked exception without wrapping it, since Spark recognizes a missing file by the
   * exception's class.
   */
  @SuppressWarnings("unchecked")
  private static <E extends Exception> RuntimeException sneakyThrow(IOException e) throws E {
    throw (E) e;
  }

  private final class Output extends AbstractIterator<Object> implements Closeable {
    private final @Nullable UnsafeProjection toUnsafeRow =
        asBatches || unsafeRowSchema == null ? null : UnsafeProjection.create(unsafeRowSchema);
    private @Nullable Batches batches;
    private java.util.Iterator<?> waiting = Collections.emptyIterator();

    Output(Batches batches) {
      this.batches = batches;
    }

    @Override
    public boolean hasNext() {
      try {
        while (!waiting.hasNext() && batches != null) {
          ColumnarBatch batch = batches.next();
          if (batch == null) {
            close();
          } else {
            waiting = asBatches ? List.of(batch).iterator() : batch.rowIterator();
          }
        }
        return waiting.hasNext();
      } catch (IOException e) {
        throw sneakyThrow(e);
      }
    }

    @Override
    public Object next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      return toUnsafeRow == null ? waiting.next() : toUnsafeRow.apply((InternalRow) waiting.next());
    }

    @Override
    public void close() throws IOException {
      Batches open = batches;
      batches = null;
      waiting = Collections.emptyIterator();
      if (open != null) {
        open.close();
      }
    }
  }
}
