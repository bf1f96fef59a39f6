package io.serac.spark.internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.RowToColumnConverter;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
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

  /** As in a native batch. */
  private static final long MAX_BYTES = 8 << 20;

  private final RowToColumnConverter converter;
  private final OnHeapColumnVector[] columns;

  /** The vectors below the columns: the bytes of strings, and the elements of lists. */
  private final List<WritableColumnVector> growing = new ArrayList<>();

  private final int batchSize;
  private final StructType schema;
  private @Nullable UnsafeProjection leadingFields;

  public RowBatcher(StructType schema, int batchSize) {
    this.converter = new RowToColumnConverter(schema.asNullable());
    this.batchSize = Math.min(batchSize, MAX_ROWS);
    this.columns = OnHeapColumnVector.allocateColumns(this.batchSize, schema);
    this.schema = schema;
    Arrays.stream(columns).forEach(this::findGrowing);
  }

  /** The next rows, valid until the next call, or null if there are none. */
  public @Nullable ColumnarBatch next(Source rows) throws IOException {
    for (OnHeapColumnVector column : columns) {
      column.reset();
    }
    int count = 0;
    for (InternalRow row; hasRoom(count) && (row = rows.next()) != null; count++) {
      converter.convert(row.numFields() > columns.length ? withoutExtraFields(row) : row, columns);
    }
    return count == 0 ? null : new ColumnarBatch(columns, count);
  }

  private boolean hasRoom(int rows) {
    long elements = 0;
    for (WritableColumnVector vector : growing) {
      elements += vector.getElementsAppended();
    }
    return rows < batchSize && elements < MAX_BYTES;
  }

  private void findGrowing(WritableColumnVector vector) {
    for (int index = 0; index < childCount(vector.dataType()); index++) {
      growing.add(vector.getChild(index));
      findGrowing(vector.getChild(index));
    }
  }

  private static int childCount(DataType type) {
    if (type instanceof StructType struct) {
      return struct.size();
    } else if (type instanceof MapType || type.typeName().equals("variant")) {
      return 2;
    }
    return type instanceof ArrayType || type instanceof StringType || type instanceof BinaryType
        ? 1
        : 0;
  }

  /** Iceberg's reader appends the columns that its deletes need, which Spark 3.5 cannot convert. */
  private InternalRow withoutExtraFields(InternalRow row) {
    if (leadingFields == null) {
      leadingFields = UnsafeProjection.create(schema.asNullable());
    }
    return leadingFields.apply(row);
  }
}
