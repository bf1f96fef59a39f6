package io.serac.spark.internal.bridge;

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.types.StructType;

/** Collects Spark's rows into an Arrow batch outside the heap. */
public final class BatchBuilder implements AutoCloseable {
  /** Large enough that each of many partitions gets some rows from a batch. */
  private static final int MAX_VALUES = 256 << 10;

  private static final int MAX_ROWS = 16 << 10;
  private static final long MAX_STRING_BYTES = 4 << 20;

  private final ColumnBuilder.Totals totals = new ColumnBuilder.Totals();
  private final ColumnBuilder rows;
  private final int maxRows;

  public BatchBuilder(StructType schema) {
    this.rows = new ColumnBuilder(schema, totals);
    this.maxRows = Math.max(1, Math.min(MAX_ROWS, MAX_VALUES / Math.max(1, schema.size())));
  }

  /** Sets a column of the row being added to the value at {@code ordinal} of {@code source}. */
  public void set(int column, SpecializedGetters source, int ordinal) {
    rows.child(column).append(source, ordinal);
  }

  public void setNull(int column) {
    rows.child(column).appendNull();
  }

  /** Ends a row once each of its columns is set, and returns its number. */
  public int endRow() {
    rows.endValue(true);
    return rows.length() - 1;
  }

  public boolean isEmpty() {
    return rows.length() == 0;
  }

  public boolean isFull() {
    return rows.length() >= maxRows
        || totals.stringBytes >= MAX_STRING_BYTES
        || totals.elements >= MAX_VALUES;
  }

  /** The address of an {@code ArrowArray}, valid until the next change. */
  long export() {
    return rows.export();
  }

  public void clear() {
    rows.clear();
    totals.stringBytes = 0;
    totals.elements = 0;
  }

  @Override
  public void close() {
    rows.free();
  }
}
