package io.serac.spark.internal.catalyst;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.catalyst.util.RowDeltaUtils;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import scala.Function1;
import scala.Option;

/**
 * Holds what is specific to one Spark line (a minor release, such as 3.5): the versions that its
 * jar supports, and calls to constructors whose signatures differ between lines.
 */
public final class SparkLine {
  public static final String SPARK = MinorLine.SPARK;
  public static final String SCALA = "2.13";
  public static final List<String> ICEBERG = MinorLine.ICEBERG;
  public static final List<String> COMET = MinorLine.COMET;
  public static final List<String> DELTA = MinorLine.DELTA;

  /** The code with which a copy-on-write command's row is passed to the writer as it is. */
  public static final int WRITE_OPERATION = RowDeltaUtils.WRITE_OPERATION();

  private SparkLine() {}

  /** Whether a sum of integers fails if it overflows. */
  public static boolean isAnsi(Sum sum) {
    return MinorLine.isAnsi(sum);
  }

  /**
   * Adds a rule that sees a CALL before it runs. Spark runs a procedure as soon as its call is
   * resolved.
   */
  public static void injectBeforeCalls(
      SparkSessionExtensions extensions, Function1<SparkSession, Rule<LogicalPlan>> rule) {
    extensions.injectHintResolutionRule(rule);
  }

  /** Changes each query before Spark resolves its tables, at least if its text has a match. */
  public static void injectBeforeAnalysis(
      SparkSessionExtensions extensions, Pattern wanted, UnaryOperator<TreeNode<?>> change) {
    extensions.injectHintResolutionRule(
        session ->
            new Rule<>() {
              @Override
              public LogicalPlan apply(LogicalPlan plan) {
                return (LogicalPlan) change.apply(plan);
              }
            });
  }

  /** One aggregate over all of {@code rows}. */
  public static LogicalPlan total(NamedExpression aggregate, LogicalPlan rows) {
    return new Aggregate(
        Scala.list(List.of()), Scala.list(List.of(aggregate)), rows, Option.empty());
  }

  /** A leaf whose rows are on the driver. */
  public static LogicalPlan localRows(List<Attribute> columns, List<InternalRow> rows) {
    return new LocalRelation(Scala.list(columns), Scala.list(rows), false, Option.empty());
  }

  /** Plans a part of an optimized query as it is, without looking for it among cached queries. */
  public static SparkPlan planned(SparkSession session, LogicalPlan part) {
    return QueryExecution.prepareExecutedPlan(
        (org.apache.spark.sql.classic.SparkSession) session, part);
  }

  /** A subquery whose plan returns one value. */
  public static Expression subqueryOf(LogicalPlan value) {
    return new ScalarSubquery(
        value,
        Scala.list(List.of()),
        NamedExpression.newExprId(),
        Scala.list(List.of()),
        Option.empty(),
        Option.empty(),
        Option.empty());
  }
}
