package io.serac.spark.internal;

import java.io.IOException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.RowToColumnConverter;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Collects a stock reader's rows into batches on the heap. */
public final class RowBatcher {
  /** Gives each row in turn, and then null. */
  public interface Source {
    @Nullable InternalRow next() throws IOException;
  }

  /** The size of Spark's own batches on the heap. */
  private static final int MAX_ROWS = 4096;

  private final RowToColumnConverter converter;
  private final OnHeapColumnVector[] columns;
  private final int batchSize;
  private final StructType schema;
  private @Nullable UnsafeProjection leadingFields;

  public RowBatcher(StructType schema, int batchSize) {
    this.converter = new RowToColumnConverter(schema.asNullable());
    this.batchSize = Math.min(batchSize, MAX_ROWS);
    this.columns = OnHeapColumnVector.allocateColumns(this.batchSize, schema);
    this.schema = schema;
  }

  /** The next rows, valid until the next call, or null if there are none. */
  public @Nullable ColumnarBatch next(Source rows) throws IOException {
    for (OnHeapColumnVector column : columns) {
      column.reset();
    }
    int count = 0;
    for (InternalRow row; count < batchSize && (row = rows.next()) != null; count++) {
      converter.convert(row.numFields() > columns.length ? withoutExtraFields(row) : row, columns);
    }
    return count == 0 ? null : new ColumnarBatch(columns, count);
  }

  /** Iceberg's reader appends the columns that its deletes need, which Spark 3.5 cannot convert. */
  private InternalRow withoutExtraFields(InternalRow row) {
    if (leadingFields == null) {
      leadingFields = UnsafeProjection.create(schema.asNullable());
    }
    return leadingFields.apply(row);
  }
}
