package io.serac.spark.internal.files;

import io.serac.spark.internal.read.Batches;
import io.serac.spark.internal.read.RowBatcher;
import java.io.Closeable;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.Function1;
import scala.collection.Iterator;

/**
 * Reads a split with its format's own reader when the native reader cannot. The output is adapted
 * to match the native reader's: batches of the wanted columns, with no deleted rows.
 */
final class StockFileReader implements Serializable {
  private static final long serialVersionUID = 1;

  @SuppressWarnings("serial") // Spark sends it to tasks too
  private final Function1<PartitionedFile, Iterator<InternalRow>> readers;

  private final StructType stockSchema;
  private final int[] wanted;
  private final FileConstants constants;

  /** The place of the constants among the wanted columns. */
  private final int firstConstant;

  private final int isDeleted;
  private final FileRules rules;
  private final int batchSize;

  StockFileReader(
      Function1<PartitionedFile, Iterator<InternalRow>> readers,
      StructType stockSchema,
      StructType wanted,
      FileConstants constants,
      int firstConstant,
      FileRules rules,
      int batchSize) {
    List<String> names = List.of(stockSchema.fieldNames());
    this.readers = readers;
    this.stockSchema = stockSchema;
    this.wanted = Arrays.stream(wanted.fieldNames()).mapToInt(names::indexOf).toArray();
    this.isDeleted = rules.deletedMarker().map(names::indexOf).orElse(-1);
    this.constants = constants;
    this.firstConstant = firstConstant;
    this.rules = rules;
    this.batchSize = batchSize;
  }

  Batches open(PartitionedFile split) {
    return new LiveRows(readers.apply(split), rules.hasDeletes(split), constants.valuesOf(split));
  }

  private final class LiveRows implements Batches {
    /** The output of the stock reader, whose elements are either batches or rows. */
    private final Iterator<?> stock;

    private final boolean hasDeletes;
    private final InternalRow constantValues;
    private java.util.Iterator<InternalRow> rows = Collections.emptyIterator();
    private @Nullable RowBatcher batcher;
    private long deletedRows;

    LiveRows(Iterator<?> stock, boolean hasDeletes, InternalRow constantValues) {
      this.constantValues = constantValues;
      this.stock = stock;
      this.hasDeletes = hasDeletes;
    }

    @Override
    public @Nullable ColumnarBatch next() throws IOException {
      if (batcher == null) {
        if (!stock.hasNext()) {
          return null;
        }
        Object first = stock.next();
        if (first instanceof ColumnarBatch whole && !hasDeletes) {
          return selectWantedColumns(whole);
        }
        rows = rowsOf(first);
        batcher = new RowBatcher(stockSchema, batchSize);
      }
      ColumnarBatch live = batcher.next(this::nextLiveRow);
      return live == null ? null : selectWantedColumns(live);
    }

    private @Nullable InternalRow nextLiveRow() {
      while (rows.hasNext() || stock.hasNext()) {
        if (!rows.hasNext()) {
          rows = rowsOf(stock.next());
          continue;
        }
        InternalRow row = rows.next();
        if (!hasDeletes || row.getByte(isDeleted) == 0) {
          return row;
        }
        deletedRows++;
      }
      return null;
    }

    private static java.util.Iterator<InternalRow> rowsOf(Object next) {
      return next instanceof ColumnarBatch batch
          ? batch.rowIterator()
          : List.of((InternalRow) next).iterator();
    }

    private ColumnarBatch selectWantedColumns(ColumnarBatch batch) {
      List<ColumnVector> columns = new ArrayList<>();
      Arrays.stream(wanted).mapToObj(batch::column).forEach(columns::add);
      for (int index = 0; index < constantValues.numFields(); index++) {
        columns.add(
            firstConstant + index, constants.vector(index, constantValues, batch.numRows()));
      }
      return new ColumnarBatch(columns.toArray(ColumnVector[]::new), batch.numRows());
    }

    @Override
    public long deletedRows() {
      return deletedRows;
    }

    @Override
    public void close() throws IOException {
      if (stock instanceof Closeable open) {
        open.close();
      }
    }
  }
}
