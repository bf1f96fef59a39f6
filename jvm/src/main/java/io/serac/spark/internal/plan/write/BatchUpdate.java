package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.iceberg.write.IcebergWrite;
import io.serac.spark.internal.plan.shuffle.Arrangement;
import io.serac.spark.internal.plan.shuffle.BatchShuffle;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.types.DataTypes;

/**
 * Plans a merge-on-read UPDATE without rows. Spark would make two of each old row: one that deletes
 * it, and one with the new values. Here the new values are shuffled in batches, with their {@link
 * UpdatedPositions}.
 */
final class BatchUpdate {
  private BatchUpdate() {}

  static boolean isUpdate(LogicalPlan query) {
    return Arrangement.of(query).map(Arrangement::rows).orElse(query) instanceof Expand;
  }

  /** Throws {@link UnsupportedException} if the query must stay as it is. */
  static LogicalPlan of(LogicalPlan query, IcebergWrite write, SparkSession session) {
    Arrangement stock = Arrangement.of(query).orElse(null);
    if (stock == null
        || stock.project().isPresent()
        || stock.sort().isPresent()
        || stock.isByRange()
        || !(stock.shuffle().orElse(null) instanceof RebalancePartitions shuffle)) {
      throw new UnsupportedException("the updated rows are not just distributed by hash");
    } else if (!write.writesDeletes()) {
      throw new UnsupportedException("Iceberg's writer takes one position at a time");
    }
    Expand both = (Expand) stock.rows();
    List<Attribute> output = Scala.toJava(both.output());
    List<String> names = output.stream().map(Attribute::name).toList();
    List<Integer> places = UpdatedPositions.NAMES.stream().map(names::indexOf).toList();
    List<Expression> oldRow = Scala.toJava(both.projections().head());
    List<Expression> newRow = Scala.toJava(both.projections().last());

    List<NamedExpression> columns = new ArrayList<>();
    for (int index = 0; index < output.size(); index++) {
      columns.add(Plans.alias(newRow.get(index), output.get(index)));
    }
    List<NamedExpression> ids = new ArrayList<>();
    for (int place : places) {
      Attribute id = Plans.newColumn("old" + names.get(place), output.get(place).dataType());
      columns.add(Plans.alias(oldRow.get(place), id));
      ids.add(columns.get(columns.size() - 1).toAttribute());
    }
    LogicalPlan rows =
        new RebalancePartitions(
            Scala.list(keysOfNewRows(stock)),
            new Project(Scala.list(columns), both.child()),
            shuffle.optNumPartitions(),
            shuffle.optAdvisoryPartitionSize());
    UpdatedPositions positions =
        new UpdatedPositions(
            CollectPositions.at(0, 1, session),
            ids,
            places,
            output.size(),
            write.deletesByPartition());
    LogicalPlan planned =
        new BatchShuffle(Arrangement.of(rows).orElseThrow(), positions, session)
            .plan(
                WrittenColumns.require(query, write),
                input -> FeedBatches.ofAllColumns(input, session));
    write.expectBitmaps();
    return planned;
  }

  /** Stock's other keys only say where an old row was. */
  private static List<Expression> keysOfNewRows(Arrangement stock) {
    List<Expression> keys =
        stock.shuffleKeys().stream()
            .filter(
                key -> !(key instanceof Attribute id && UpdatedPositions.NAMES.contains(id.name())))
            .toList();
    return keys.isEmpty() ? List.of(new Literal(0, DataTypes.IntegerType)) : keys;
  }
}
