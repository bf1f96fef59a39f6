package io.serac.spark.internal.iceberg.write;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.UUID;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A Spark row as Iceberg's partition transforms read one. Its values outlive the row. */
final class RowStruct implements StructLike {
  private final Types.StructType type;
  private final StructType rowType;
  private @Nullable InternalRow row;
  private int @Nullable [] columns;

  RowStruct(Types.StructType type, StructType rowType) {
    this.type = type;
    this.rowType = rowType;
  }

  RowStruct wrap(InternalRow next) {
    return wrap(next, null);
  }

  /** Field {@code i} is column {@code picked[i]} of the row. */
  RowStruct wrap(InternalRow next, int @Nullable [] picked) {
    row = next;
    columns = picked;
    return this;
  }

  @Override
  public int size() {
    return rowType.size();
  }

  @Override
  public <T> @Nullable T get(int field, Class<T> javaClass) {
    InternalRow source = Objects.requireNonNull(row);
    int column = columns == null ? field : columns[field];
    DataType sparkType = rowType.fields()[field].dataType();
    return source.isNullAt(column)
        ? null
        : javaClass.cast(
            convert(source.get(column, sparkType), type.fields().get(field).type(), sparkType));
  }

  private static Object convert(Object value, Type type, DataType sparkType) {
    return switch (type.typeId()) {
      case INTEGER ->
          value instanceof Integer ? value : Integer.valueOf(((Number) value).intValue());
      case STRING -> value.toString();
      case UUID -> UUID.fromString(value.toString());
      case DECIMAL -> ((Decimal) value).toJavaBigDecimal();
      case BINARY, FIXED -> ByteBuffer.wrap((byte[]) value);
      case STRUCT ->
          new RowStruct(type.asStructType(), (StructType) sparkType).wrap((InternalRow) value);
      default -> value;
    };
  }

  @Override
  public <T> void set(int field, T value) {
    throw new UnsupportedOperationException("A row is read only");
  }
}
