package io.serac.spark.internal.write;

import io.serac.spark.internal.bridge.NativeBatch;
import io.serac.spark.internal.bridge.PickedColumns;
import io.serac.spark.internal.catalyst.RowSelector;
import io.serac.spark.internal.catalyst.SparkLine;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.ProjectingInternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Carries a whole batch to a writer, or to a step of the shuffle before it.
 *
 * <p>Spark's write task offers a source no way to receive batches: it iterates over rows, and gives
 * each to a {@code DataWriter}. A batch therefore travels through that loop disguised as one row.
 * Only this class knows the disguise. The plan node that feeds the task calls {@link #toRow}, and
 * every writer that it may feed calls {@link #from} on each row.
 */
public final class BatchHandOff {
  private final ColumnarBatch batch;
  private final RowSelector columns;

  /** Only the selected {@code columns} of the batch are to be written. */
  public BatchHandOff(ColumnarBatch batch, RowSelector columns) {
    this.batch = batch;
    this.columns = columns;
  }

  /** The hand-off that {@code row} carries, or null if it is an ordinary row. */
  public static @Nullable BatchHandOff from(InternalRow row) {
    // In a row-level command, Spark gives the writer a view of some of the row's columns.
    boolean mayCarry = row instanceof Carrier || row instanceof ProjectingInternalRow;
    return mayCarry && row.get(0, DataTypes.NullType) instanceof BatchHandOff found ? found : null;
  }

  public InternalRow toRow() {
    return toRow(SparkLine.WRITE_OPERATION);
  }

  /** {@code operation} tells the write task of a row-level command what to do with the row. */
  public InternalRow toRow(int operation) {
    return new Carrier(this, operation);
  }

  public int numRows() {
    return batch.numRows();
  }

  /** The columns to write, or null if the batch is a stock reader's. */
  public @Nullable PickedColumns nativeColumns() {
    return batch instanceof NativeBatch whole
        ? new PickedColumns(whole, columns.selection().indexes())
        : null;
  }

  /**
   * The batch as binary rows, each valid until the next. A columnar row's own copy would misplace
   * the nulls in arrays in early releases of Spark 3.5.
   */
  public Iterator<InternalRow> rows() {
    return columns.rowsOf(batch);
  }

  /** The batch as rows that copy nothing, for an expression that reads few of their columns. */
  public Iterator<InternalRow> views() {
    ColumnVector[] picked =
        columns.selection().sources().stream().map(batch::column).toArray(ColumnVector[]::new);
    return new ColumnarBatch(picked, batch.numRows()).rowIterator();
  }

  /**
   * The row that carries a hand-off. It has no columns, so any code that mistakes it for data fails
   * at once.
   */
  private static final class Carrier extends GenericInternalRow {
    private static final long serialVersionUID = 1;

    private final transient BatchHandOff handOff;
    private final int operation;

    Carrier(BatchHandOff handOff, int operation) {
      super(0);
      this.handOff = handOff;
      this.operation = operation;
    }

    @Override
    public int getInt(int column) {
      return column == 0 ? operation : super.getInt(column);
    }

    /** An ordinary row has only null for a column of the null type. */
    @Override
    public Object get(int column, DataType type) {
      return type instanceof NullType ? handOff : super.get(column, type);
    }
  }
}
