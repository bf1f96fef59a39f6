package io.serac.bench;

import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * Reads every value of a batch through the accessors, where a reader may do much of its work. The
 * digest is a sum, so it does not depend on where batches end.
 */
final class BatchDigest {
  private byte[] scratch = new byte[64];

  /**
   * Iceberg's batches may have more than the query's {@code columns}, such as each row's position.
   */
  long of(ColumnarBatch batch, int columns) {
    long sum = 0;
    for (int column = 0; column < columns; column++) {
      sum += of(batch.column(column), batch.numRows());
    }
    return sum;
  }

  private long of(ColumnVector column, int rows) {
    DataType type = column.dataType();
    if (type instanceof IntegerType || type instanceof DateType) {
      return ints(column, rows);
    } else if (type instanceof LongType) {
      return longs(column, rows);
    } else if (type instanceof DecimalType decimal) {
      return decimals(column, rows, decimal.precision(), decimal.scale());
    } else if (type instanceof StringType) {
      return strings(column, rows);
    }
    throw new IllegalArgumentException("No digest for a column of " + type.sql());
  }

  private static long ints(ColumnVector column, int rows) {
    long sum = 0;
    for (int row = 0; row < rows; row++) {
      sum += column.isNullAt(row) ? 0 : column.getInt(row);
    }
    return sum;
  }

  private static long longs(ColumnVector column, int rows) {
    long sum = 0;
    for (int row = 0; row < rows; row++) {
      sum += column.isNullAt(row) ? 0 : column.getLong(row);
    }
    return sum;
  }

  private static long decimals(ColumnVector column, int rows, int precision, int scale) {
    long sum = 0;
    for (int row = 0; row < rows; row++) {
      sum += column.isNullAt(row) ? 0 : column.getDecimal(row, precision, scale).toUnscaledLong();
    }
    return sum;
  }

  private long strings(ColumnVector column, int rows) {
    long sum = 0;
    for (int row = 0; row < rows; row++) {
      sum += column.isNullAt(row) ? 0 : copy(column.getUTF8String(row));
    }
    return sum;
  }

  /** Copies the bytes out, as Spark does when it builds a row. */
  private int copy(UTF8String string) {
    int length = string.numBytes();
    if (length > scratch.length) {
      scratch = new byte[length];
    }
    string.writeToMemory(scratch, Platform.BYTE_ARRAY_OFFSET);
    return length == 0 ? 0 : length + scratch[length - 1];
  }
}
