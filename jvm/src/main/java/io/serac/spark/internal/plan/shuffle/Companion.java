package io.serac.spark.internal.plan.shuffle;

import io.serac.spark.internal.metrics.Metric;
import io.serac.spark.internal.metrics.NodeMetrics;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;

/**
 * Work that surrounds each task of a batch shuffle, and may send rows of its own through it. Those
 * have the columns of a piece, and a negative address.
 */
public interface Companion extends Serializable {
  /** Surrounds nothing. */
  Companion NONE =
      new Companion() {
        private static final long serialVersionUID = 1;
      };

  /** What the sending tasks get after the columns that are shuffled. */
  default List<NamedExpression> columns() {
    return List.of();
  }

  default Stream<Metric> declaredMetrics() {
    return Stream.empty();
  }

  /**
   * Returns the rows for the exchange.
   *
   * @param first the index in {@code input} of the first of {@link #columns}
   * @param split turns rows into pieces
   */
  default Iterator<InternalRow> send(
      Iterator<InternalRow> input,
      int first,
      UnaryOperator<Iterator<InternalRow>> split,
      NodeMetrics metrics) {
    return split.apply(input);
  }

  /** Returns the rows for the writer. {@code assemble} turns pieces into hand-offs. */
  default Iterator<InternalRow> receive(
      Iterator<InternalRow> shuffled, UnaryOperator<Iterator<InternalRow>> assemble) {
    return assemble.apply(shuffled);
  }
}
