package io.serac.spark.internal;

import io.serac.spark.internal.bridge.NativeBatch;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Carries a whole batch through Spark's write task, which passes only rows. */
public final class BatchRow extends GenericInternalRow {
  private static final long serialVersionUID = 1;

  private final transient NativeBatch batch;
  private final int[] columns;

  public BatchRow(NativeBatch batch, int[] columns) {
    super(0);
    this.batch = batch;
    this.columns = columns;
  }

  public NativeBatch batch() {
    return batch;
  }

  /** The columns to write. */
  public ColumnarBatch picked() {
    return new ColumnarBatch(
        Arrays.stream(columns).mapToObj(batch::column).toArray(ColumnVector[]::new),
        batch.numRows());
  }

  /** For each column to write, its index in the batch. */
  public int[] columns() {
    return columns;
  }
}
