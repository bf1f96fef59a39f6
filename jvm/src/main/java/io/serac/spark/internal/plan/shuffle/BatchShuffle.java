package io.serac.spark.internal.plan.shuffle;

import io.serac.spark.internal.catalyst.ColumnSelection;
import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.expression.SparkTypes;
import io.serac.spark.internal.fallback.ExecutorCheck;
import io.serac.spark.internal.plan.operator.LogicalOperator;
import io.serac.spark.internal.shuffle.KeyedRows;
import io.serac.spark.internal.spec.KeyedSpec.RowKey;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.HasPartitionExpressions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;

/** Plans an {@link Arrangement} so that its rows stay in batches. */
public final class BatchShuffle {
  private static final int MAX_PARTITIONS = 0xFFFF;

  /**
   * About how large a compressed piece is, against the same rows in Spark's format. The size that
   * adaptive query execution aims at for a task shrinks alike, so that files keep stock's size.
   */
  private static final double SIZE_RATIO = 0.65;

  private final Arrangement arrangement;
  private final Companion companion;
  private final SparkSession session;
  private final long memoryMax;

  public BatchShuffle(Arrangement arrangement, Companion companion, SparkSession session) {
    this.companion = companion;
    this.arrangement = arrangement;
    this.session = session;
    this.memoryMax = Setting.MEMORY.in(session);
  }

  /**
   * Returns a query with the same columns, whose rows are hand-offs of batches.
   *
   * @param written for each column of a data file, its index in the query
   * @param feed may rewrite the query below the shuffle, so that it hands over batches too
   * @throws UnsupportedException if Spark has to shuffle and sort
   */
  public LogicalPlan plan(List<Integer> written, UnaryOperator<LogicalPlan> feed) {
    requireSupport();
    CarriedColumns carried =
        new CarriedColumns(written.stream().map(arrangement.columns()::get).toList());
    List<RowKey> sortKeys = carried.keysOf(arrangement.sortKeys());
    List<Attribute> toSort = attributes(carried);
    List<RowKey> shuffleKeys = carried.keysOf(arrangement.shuffleKeys());
    KeyedRows shuffled = keyed(attributes(carried), toSort.size(), shuffleKeys);
    KeyedRows sorted = keyed(toSort, written.size(), sortKeys);
    Stream.of(shuffled, sorted).filter(rows -> !rows.keys().isEmpty()).forEach(KeyedRows::check);

    List<Attribute> output = Scala.toJava(arrangement.query().output());
    List<NamedExpression> input = new ArrayList<>(carried.list());
    input.addAll(companion.columns());
    LogicalPlan plan = feed.apply(new Project(Scala.list(input), arrangement.rows()));
    if (arrangement.shuffle().isPresent()) {
      List<Attribute> columns = sortKeys.isEmpty() ? output : toSort;
      plan =
          new LogicalOperator(
              new AssembleBatches(sorted, ColumnSelection.ofAll(toSort), companion, columns),
              exchange(arrangement.shuffle().get(), shuffled, plan));
    }
    if (!sortKeys.isEmpty()) {
      ColumnSelection handedOver = ColumnSelection.ofAll(toSort.subList(0, written.size()));
      String order = arrangement.sortKeys().toString();
      plan = new LogicalOperator(new SortBatches(sorted, handedOver, order, output), plan);
    }
    LogicalPlan arranged = plan;
    return arrangement.coalesce().map(node -> node.mapChildren(old -> arranged)).orElse(arranged);
  }

  private void requireSupport() {
    Settings.requireSwitch(session, Setting.BATCH_WRITE);
    arrangement.shuffle().ifPresent(node -> Settings.requireSwitch(session, Setting.SHUFFLE));
    arrangement.sort().ifPresent(node -> SortBatches.requireSupport(session));
    if (arrangement.query().isStreaming()) {
      throw new UnsupportedException("a stream counts the rows that reach its writer");
    } else if (!arrangement.columns().stream()
        .allMatch(column -> Plans.isRepeatable((Expression) column))) {
      throw new UnsupportedException("a column must be computed after the shuffle");
    }
    ExecutorCheck.require(session);
  }

  /** Spark's own {@code shuffle} node, over pieces instead of rows. */
  private LogicalPlan exchange(LogicalPlan shuffle, KeyedRows rows, LogicalPlan input) {
    HasPartitionExpressions stock = (HasPartitionExpressions) shuffle;
    if (stock.numPartitions() > MAX_PARTITIONS) {
      throw new UnsupportedException("the shuffle has over " + MAX_PARTITIONS + " partitions");
    }
    Attribute address = Plans.newColumn("address", DataTypes.IntegerType);
    SplitBatches split =
        new SplitBatches(
            rows,
            arrangement.isByRange(),
            stock.numPartitions(),
            companion,
            (arrangement.isByRange() ? "range " : "hash ") + arrangement.shuffleKeys(),
            List.of(address, Plans.newColumn("piece", DataTypes.BinaryType)));
    LogicalPlan pieces = new LogicalOperator(split, input);
    var keys = Scala.<Expression>list(List.of(address));
    return shuffle instanceof RebalancePartitions node
        ? new RebalancePartitions(
            keys, pieces, stock.optNumPartitions(), scaled(node.optAdvisoryPartitionSize()))
        : new RepartitionByExpression(
            keys,
            pieces,
            stock.optNumPartitions(),
            ((RepartitionByExpression) shuffle).optAdvisoryPartitionSize());
  }

  private static Option<Object> scaled(Option<Object> taskBytes) {
    return taskBytes.map(bytes -> (long) Math.ceil((Long) bytes * SIZE_RATIO));
  }

  private KeyedRows keyed(List<Attribute> columns, int kept, List<RowKey> keys) {
    return new KeyedRows(SparkTypes.schemaOf(columns), kept, keys, memoryMax);
  }

  private static List<Attribute> attributes(CarriedColumns carried) {
    return carried.list().stream().map(NamedExpression::toAttribute).toList();
  }
}
