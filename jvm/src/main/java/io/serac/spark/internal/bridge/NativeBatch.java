package io.serac.spark.internal.bridge;

import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** A reader's current batch, which a native writer can take without a copy. */
public final class NativeBatch extends ColumnarBatch {
  private final long reader;
  private final @Nullable Object split;

  NativeBatch(ArrowArray rows, StructType schema, long reader, @Nullable Object split) {
    super(NativeVector.columns(rows, schema), rows.length());
    this.reader = reader;
    this.split = split;
    for (ColumnVector column : columns) {
      if (column instanceof NativeVector vector) {
        vector.owner = this;
      }
    }
  }

  long reader() {
    return reader;
  }

  /** The table format's split, if the scan reads it in order to rewrite it. */
  public @Nullable Object split() {
    return split;
  }
}
