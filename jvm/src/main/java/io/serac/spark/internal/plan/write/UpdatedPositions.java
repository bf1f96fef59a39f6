package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.expression.SparkTypes;
import io.serac.spark.internal.metrics.Metric;
import io.serac.spark.internal.metrics.NodeMetrics;
import io.serac.spark.internal.metrics.WriteMetrics;
import io.serac.spark.internal.plan.shuffle.Companion;
import io.serac.spark.internal.shuffle.Pieces;
import io.serac.spark.internal.write.BatchHandOff;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.commons.collections4.iterators.LazyIteratorChain;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.sql.catalyst.util.RowDeltaUtils;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The positions of a merge-on-read UPDATE, beside the batch shuffle of its new rows. A sending task
 * collects them from its batches, and sends one bitmap for each data file after its last piece.
 *
 * @param columns the values of {@link #NAMES}
 * @param places the index of each in the rows that Spark's write node expects
 * @param width the number of columns in those rows
 * @param byPartition whether the bitmaps of one partition should meet, and not just those of a file
 */
record UpdatedPositions(
    CollectPositions collect,
    List<NamedExpression> columns,
    List<Integer> places,
    int width,
    boolean byPartition)
    implements Companion {

  /** The columns that identify an old row. */
  static final List<String> NAMES = List.of("_file", "_pos", "_spec_id", "_partition");

  private static final int PARTITION = NAMES.indexOf("_partition");

  @Override
  public Stream<Metric> declaredMetrics() {
    return Stream.of(WriteMetrics.MASKED_POSITIONS);
  }

  @Override
  public Iterator<InternalRow> send(
      Iterator<InternalRow> input,
      int first,
      UnaryOperator<Iterator<InternalRow>> split,
      NodeMetrics metrics) {
    SQLMetric masked = metrics.of(WriteMetrics.MASKED_POSITIONS);
    PositionCollector collector =
        new PositionCollector.Factory(collect, first, types(), masked).create();
    Iterator<InternalRow> pieces =
        split.apply(stream(input).peek(collector::addRowOrBatch).iterator());
    return then(pieces, () -> stream(collector.finish()).map(this::toPiece).iterator());
  }

  private InternalRow toPiece(InternalRow bitmap) {
    int key = byPartition ? PARTITION : collect.file();
    int hash = Objects.hashCode(bitmap.get(key, types().fields()[key].dataType()));
    UnsafeRowWriter piece = new UnsafeRowWriter(2);
    piece.reset();
    piece.write(Pieces.ADDRESS_COLUMN, hash | Integer.MIN_VALUE);
    piece.write(Pieces.PIECE_COLUMN, ((UnsafeRow) bitmap).getBytes());
    return piece.getRow();
  }

  @Override
  public Iterator<InternalRow> receive(
      Iterator<InternalRow> shuffled, UnaryOperator<Iterator<InternalRow>> assemble) {
    List<InternalRow> deletes = new ArrayList<>();
    Predicate<InternalRow> isPiece =
        row -> row.getInt(Pieces.ADDRESS_COLUMN) > 0 || !deletes.add(toDelete(row));
    Stream<InternalRow> inserts =
        stream(assemble.apply(stream(shuffled).filter(isPiece).iterator()))
            .map(row -> Objects.requireNonNull(BatchHandOff.from(row)))
            .map(batch -> batch.toRow(RowDeltaUtils.INSERT_OPERATION()));
    return then(inserts.iterator(), deletes::iterator);
  }

  private InternalRow toDelete(InternalRow piece) {
    byte[] bytes = piece.getBinary(Pieces.PIECE_COLUMN);
    UnsafeRow bitmap = new UnsafeRow(NAMES.size());
    bitmap.pointTo(bytes, bytes.length);
    InternalRow delete = new GenericInternalRow(width);
    delete.update(0, RowDeltaUtils.DELETE_OPERATION());
    StructField[] fields = types().fields();
    for (int index = 0; index < fields.length; index++) {
      DataType type = index == collect.position() ? DataTypes.BinaryType : fields[index].dataType();
      delete.update(places.get(index), bitmap.get(index, type));
    }
    return delete;
  }

  private StructType types() {
    return SparkTypes.schemaOf(columns.stream().map(NamedExpression::toAttribute).toList());
  }

  private static Stream<InternalRow> stream(Iterator<InternalRow> rows) {
    return StreamSupport.stream(
        Spliterators.spliteratorUnknownSize(rows, Spliterator.ORDERED), false);
  }

  /** {@code rest} is called only once {@code rows} has ended. */
  private static Iterator<InternalRow> then(
      Iterator<InternalRow> rows, Supplier<Iterator<InternalRow>> rest) {
    return new LazyIteratorChain<>() {
      @Override
      protected @Nullable Iterator<InternalRow> nextIterator(int count) {
        return count == 1 ? rows : count == 2 ? rest.get() : null;
      }
    };
  }
}
