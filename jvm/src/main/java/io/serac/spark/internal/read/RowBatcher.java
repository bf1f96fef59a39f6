package io.serac.spark.internal.read;

import java.io.IOException;
import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.RowToColumnConverter;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.CharType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VarcharType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Collects a stock reader's rows into batches on the heap, bounded in rows and in bytes. */
public final class RowBatcher {
  /** Gives each row in turn, and then null. */
  public interface Source {
    @Nullable InternalRow next() throws IOException;
  }

  /** The size of Spark's own batches on the heap. */
  private static final int MAX_ROWS = 4096;

  /** A batch ends with the row that takes it to this size, which is that of a native batch. */
  private static final long MAX_BYTES = 8 << 20;

  /** The vectors grow as rows come, so that a wide table does not reserve a full batch's room. */
  private static final int FIRST_CAPACITY = 16;

  /** One of the vectors that make up a batch, at any depth. */
  private record Part(WritableColumnVector vector, int bytesPerValue) {}

  private final StructType storedSchema;
  private final RowToColumnConverter converter;
  private final int batchSize;

  /**
   * What Spark puts above a row reader. It gives each decimal the declared scale and precision,
   * where the converter would cut it, and drops the columns that Iceberg appends for its deletes.
   */
  private final UnsafeProjection toSchema;

  public RowBatcher(StructType schema, int batchSize) {
    this.storedSchema = (StructType) storedType(schema);
    this.converter = new RowToColumnConverter(storedSchema);
    this.toSchema = UnsafeProjection.create(storedSchema);
    this.batchSize = Math.min(batchSize, MAX_ROWS);
  }

  /** The next rows, or null if there are none. */
  public @Nullable ColumnarBatch next(Source rows) throws IOException {
    // A vector never shrinks. If they were reused, each would stay at the largest it ever was.
    OnHeapColumnVector[] columns = OnHeapColumnVector.allocateColumns(FIRST_CAPACITY, storedSchema);
    Part[] parts = Arrays.stream(columns).flatMap(RowBatcher::partsOf).toArray(Part[]::new);
    int count = 0;
    InternalRow row;
    while (count < batchSize && bytesIn(parts) < MAX_BYTES && (row = rows.next()) != null) {
      converter.convert(toSchema.apply(row), columns);
      count++;
    }
    return count == 0 ? null : new ColumnarBatch(columns, count);
  }

  /** A vector on the heap of the {@code rows} values that {@code valueAt} gives. */
  public static ColumnVector column(
      DataType type, int rows, IntFunction<@Nullable Object> valueAt) {
    StructType schema = new StructType().add("value", storedType(type));
    RowToColumnConverter converter = new RowToColumnConverter(schema);
    OnHeapColumnVector[] column = OnHeapColumnVector.allocateColumns(rows, schema);
    InternalRow row = new GenericInternalRow(1);
    for (int index = 0; index < rows; index++) {
      row.update(0, valueAt.apply(index));
      converter.convert(row, column);
    }
    return column[0];
  }

  private static long bytesIn(Part[] parts) {
    long bytes = 0;
    for (Part part : parts) {
      bytes += (long) part.vector.getElementsAppended() * part.bytesPerValue;
    }
    return bytes;
  }

  /** Every value has a byte for its null flag. One that has children has an offset and a length. */
  private static Stream<Part> partsOf(WritableColumnVector vector) {
    int children = childCount(vector.dataType());
    int width = children > 0 ? 2 * Integer.BYTES : vector.dataType().defaultSize();
    return Stream.concat(
        Stream.of(new Part(vector, 1 + width)),
        IntStream.range(0, children).mapToObj(vector::getChild).flatMap(RowBatcher::partsOf));
  }

  private static int childCount(DataType type) {
    if (type instanceof StructType struct) {
      return struct.size();
    } else if (type instanceof MapType || type.typeName().equals("variant")) {
      return 2;
    }
    boolean isBytes =
        type instanceof StringType
            || type instanceof BinaryType
            || DecimalType.isByteArrayDecimalType(type);
    return isBytes || type instanceof ArrayType ? 1 : 0;
  }

  /**
   * A type that holds the same values, and that Spark's converter accepts. It knows neither {@code
   * void} nor strings with a collation or a length, and trusts a field that is declared not null.
   */
  private static DataType storedType(DataType type) {
    if (type instanceof StructType struct) {
      return new StructType(
          Arrays.stream(struct.fields())
              .map(
                  field ->
                      DataTypes.createStructField(field.name(), storedType(field.dataType()), true))
              .toArray(StructField[]::new));
    } else if (type instanceof ArrayType list) {
      return DataTypes.createArrayType(storedType(list.elementType()));
    } else if (type instanceof MapType map) {
      return DataTypes.createMapType(storedType(map.keyType()), storedType(map.valueType()));
    } else if (type instanceof NullType) {
      return DataTypes.BooleanType;
    }
    return type instanceof StringType || type instanceof CharType || type instanceof VarcharType
        ? DataTypes.StringType
        : type;
  }
}
