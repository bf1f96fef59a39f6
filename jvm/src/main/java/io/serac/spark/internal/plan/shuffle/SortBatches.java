package io.serac.spark.internal.plan.shuffle;

import io.serac.spark.internal.catalyst.ColumnSelection;
import io.serac.spark.internal.catalyst.RowSelector;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.expression.SparkTypes;
import io.serac.spark.internal.metrics.Metric;
import io.serac.spark.internal.metrics.NodeMetrics;
import io.serac.spark.internal.metrics.ShuffleMetrics;
import io.serac.spark.internal.plan.operator.RowOperator;
import io.serac.spark.internal.shuffle.KeyedRows;
import io.serac.spark.internal.shuffle.SortedBatches;
import io.serac.spark.internal.spec.KeyedSpec.RowKey;
import io.serac.spark.internal.spec.WriteSpec.Transform;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;

/**
 * The operator that sorts each task's rows, and passes them on in hand-offs of batches.
 *
 * @param details the order, as Spark shows it
 * @param columns those of the rows that Spark's write node expects
 */
public record SortBatches(
    KeyedRows rows, ColumnSelection handedOver, String details, List<Attribute> columns)
    implements RowOperator {

  /** Throws {@link UnsupportedException} if Spark has to sort. */
  static void requireSupport(SparkSession session) {
    Settings.requireSwitch(session, Setting.SORT);
    if (session.sparkContext().conf().getBoolean("spark.io.encryption.enabled", false)) {
      throw new UnsupportedException("the sort would not encrypt what it spills");
    }
  }

  /**
   * Sorts {@code columns} by those from {@code firstKey} on.
   *
   * @throws UnsupportedException if the sort cannot be native
   */
  public static SortBatches byLastColumns(
      List<Attribute> columns, int firstKey, SparkSession session) {
    requireSupport(session);
    List<RowKey> keys =
        IntStream.range(firstKey, columns.size())
            .mapToObj(column -> new RowKey(column, Transform.Simple.IDENTITY, false, true))
            .toList();
    KeyedRows rows =
        new KeyedRows(
            SparkTypes.schemaOf(columns), columns.size(), keys, Setting.MEMORY.in(session));
    rows.check();
    String order = columns.subList(firstKey, columns.size()).toString();
    return new SortBatches(rows, ColumnSelection.ofAll(columns), order, columns);
  }

  @Override
  public String name() {
    return "SeracSort";
  }

  @Override
  public List<Attribute> output(List<Attribute> input) {
    return columns;
  }

  @Override
  public Stream<Metric> declaredMetrics() {
    return Stream.of(
        ShuffleMetrics.SORTED_ROWS, ShuffleMetrics.SPILLED_BYTES, ShuffleMetrics.SORT_MEMORY);
  }

  @Override
  public JavaRDD<InternalRow> apply(JavaRDD<InternalRow> input, NodeMetrics metrics) {
    return input.mapPartitions(
        part -> new SortedBatches(part, rows, new RowSelector(handedOver), metrics).iterator());
  }
}
