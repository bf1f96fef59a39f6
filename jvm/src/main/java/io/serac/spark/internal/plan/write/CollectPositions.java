package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.iceberg.scan.ScanLayout;
import io.serac.spark.internal.iceberg.write.IcebergWrite;
import io.serac.spark.internal.metrics.Metric;
import io.serac.spark.internal.metrics.WriteMetrics;
import io.serac.spark.internal.plan.operator.LogicalOperator;
import io.serac.spark.internal.plan.operator.Operator;
import io.serac.spark.internal.plan.shuffle.Arrangement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.planning.PhysicalOperation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;

/**
 * An operator that collapses a task's rows of a DELETE into one row for each data file. The columns
 * keep their order, so that Spark's write node finds them, but the position column becomes a bitmap
 * of all the file's deleted positions.
 *
 * @param file the index of the column with the data file's path
 * @param position the index of the column with the row's position
 */
public record CollectPositions(int file, int position, Attribute bitmap, long memoryMax)
    implements Operator {

  /**
   * Rewrites {@code query} to shuffle bitmaps instead of rows. No shuffle is needed if each data
   * file is read by only one task, and gets a delete file of its own.
   */
  static LogicalPlan replacing(LogicalPlan query, IcebergWrite write, SparkSession session) {
    LogicalPlan rows = Arrangement.of(query).map(Arrangement::rows).orElse(query);
    List<Attribute> columns = Scala.toJava(rows.output());
    List<String> names = columns.stream().map(Attribute::name).toList();
    CollectPositions operator = at(names.indexOf("_file"), names.indexOf("_pos"), session);
    write.expectBitmaps();
    LogicalPlan bitmaps = new LogicalOperator(operator, FeedBatches.ofAllColumns(rows, session));
    if (!write.deletesByPartition() && hasOneTaskForEachFile(rows)) {
      return bitmaps;
    }
    // A rebalance could split one file's bitmaps between tasks again, so repartition instead. The
    // task count is fixed because AQE would see how small the bitmaps are, and give them all to one
    // task.
    List<String> key =
        write.deletesByPartition() ? List.of("_spec_id", "_partition") : List.of("_file");
    return new RepartitionByExpression(
        Scala.<Expression>list(key.stream().map(names::indexOf).map(columns::get).toList()),
        bitmaps,
        Option.apply(write.vectorTaskCount()),
        Option.empty());
  }

  static CollectPositions at(int file, int position, SparkSession session) {
    Attribute bitmap = Plans.newColumn("positions", DataTypes.BinaryType);
    return new CollectPositions(file, position, bitmap, Setting.MEMORY.in(session));
  }

  private static boolean hasOneTaskForEachFile(LogicalPlan rows) {
    var operation = PhysicalOperation.unapply(rows);
    return operation.isDefined()
        && Scala.toJava(operation.get()._2()).stream().noneMatch(SubqueryExpression::hasSubquery)
        && Plans.icebergScanOf(operation.get()._3())
            .filter(ScanLayout::readsEachFileInOneTask)
            .isPresent();
  }

  @Override
  public String name() {
    return "SeracCollectPositions";
  }

  @Override
  public List<Attribute> output(List<Attribute> input) {
    List<Attribute> output = new ArrayList<>(input);
    output.set(position, bitmap);
    return output;
  }

  @Override
  public Stream<Metric> declaredMetrics() {
    return Stream.of(WriteMetrics.MASKED_POSITIONS);
  }

  @Override
  public SparkPlan over(SparkPlan child) {
    return new CollectPositionsExec(this, child);
  }
}
