package io.serac.spark.internal.plan.shuffle;

import io.serac.spark.internal.metrics.Metric;
import io.serac.spark.internal.metrics.NodeMetrics;
import io.serac.spark.internal.metrics.ShuffleMetrics;
import io.serac.spark.internal.plan.operator.RowOperator;
import io.serac.spark.internal.shuffle.KeyedRows;
import io.serac.spark.internal.shuffle.Pieces;
import io.serac.spark.internal.shuffle.RangeBounds;
import io.serac.spark.internal.spec.ShuffleSpec.Distribution;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;

/**
 * The operator below the exchange, which makes {@link Pieces}.
 *
 * @param details the keys, as Spark shows them
 * @param columns the address and the piece
 */
record SplitBatches(
    KeyedRows rows,
    boolean byRange,
    int partitions,
    Companion companion,
    String details,
    List<Attribute> columns)
    implements RowOperator {

  @Override
  public String name() {
    return "SeracSplitBatches";
  }

  @Override
  public List<Attribute> output(List<Attribute> input) {
    return columns;
  }

  @Override
  public Stream<Metric> declaredMetrics() {
    return Stream.concat(Stream.of(ShuffleMetrics.SHUFFLED_ROWS), companion.declaredMetrics());
  }

  @Override
  public JavaRDD<InternalRow> apply(JavaRDD<InternalRow> input, NodeMetrics metrics) {
    Distribution distribution =
        byRange
            ? new Distribution.Range(RangeBounds.of(input, rows, partitions))
            : new Distribution.Hash(partitions);
    Pieces.Sender sender = new Pieces.Sender(rows, distribution, partitions, metrics);
    return input.mapPartitions(
        part -> companion.send(part, rows.type().size(), sender::piecesOf, metrics));
  }
}
