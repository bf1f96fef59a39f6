package io.serac.spark.internal.files;

import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;

/** A struct column with the nulls of another, and fields of its own. Spark has no such class. */
final class StructVector extends ColumnVector {
  private final ColumnVector nulls;
  private final ColumnVector[] fields;

  StructVector(StructType type, ColumnVector nulls, ColumnVector[] fields) {
    super(type);
    this.nulls = nulls;
    this.fields = fields;
  }

  @Override
  public ColumnVector getChild(int ordinal) {
    return fields[ordinal];
  }

  @Override
  public boolean hasNull() {
    return nulls.hasNull();
  }

  @Override
  public int numNulls() {
    return nulls.numNulls();
  }

  @Override
  public boolean isNullAt(int row) {
    return nulls.isNullAt(row);
  }

  @Override
  public void close() {}

  @Override
  public boolean getBoolean(int row) {
    throw onlyStructs();
  }

  @Override
  public byte getByte(int row) {
    throw onlyStructs();
  }

  @Override
  public short getShort(int row) {
    throw onlyStructs();
  }

  @Override
  public int getInt(int row) {
    throw onlyStructs();
  }

  @Override
  public long getLong(int row) {
    throw onlyStructs();
  }

  @Override
  public float getFloat(int row) {
    throw onlyStructs();
  }

  @Override
  public double getDouble(int row) {
    throw onlyStructs();
  }

  @Override
  public ColumnarArray getArray(int row) {
    throw onlyStructs();
  }

  @Override
  public ColumnarMap getMap(int row) {
    throw onlyStructs();
  }

  @Override
  public Decimal getDecimal(int row, int precision, int scale) {
    throw onlyStructs();
  }

  @Override
  public UTF8String getUTF8String(int row) {
    throw onlyStructs();
  }

  @Override
  public byte[] getBinary(int row) {
    throw onlyStructs();
  }

  private static UnsupportedOperationException onlyStructs() {
    return new UnsupportedOperationException("The column holds structs");
  }
}
