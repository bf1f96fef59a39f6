package io.serac.spark.internal.catalyst;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import scala.Function1;
import scala.Option;

/**
 * Holds what is specific to one Spark line (a minor release, such as 3.5): the versions that its
 * jar supports, and calls to constructors whose signatures differ between lines.
 */
public final class SparkLine {
  public static final String SPARK = "3.5";
  public static final String SCALA = "2.12";
  public static final List<String> ICEBERG = List.of("1.10", "1.11", "1.12");
  public static final List<String> COMET = List.of();
  public static final List<String> DELTA = List.of("3.3");

  /** The rows of a copy-on-write command have no operation code on this line. */
  public static final int WRITE_OPERATION = 0;

  private SparkLine() {}

  /** Whether a sum of integers fails if it overflows. */
  public static boolean isAnsi(Sum sum) {
    return sum.evalMode().equals(EvalMode.ANSI());
  }

  /** Adds a rule that sees a CALL before it runs. Iceberg has resolved the call by then. */
  public static void injectBeforeCalls(
      SparkSessionExtensions extensions, Function1<SparkSession, Rule<LogicalPlan>> rule) {
    extensions.injectPostHocResolutionRule(rule);
  }

  /**
   * Changes each query before Spark resolves its tables, at least if its text has a match. Only the
   * parser comes that early on this line.
   */
  public static void injectBeforeAnalysis(
      SparkSessionExtensions extensions, Pattern wanted, UnaryOperator<TreeNode<?>> change) {
    Forwarding.Replacement parse =
        (arguments, original) -> {
          TreeNode<?> parsed = (TreeNode<?>) Objects.requireNonNull(original.call());
          return wanted.matcher((String) arguments[0]).find() ? change.apply(parsed) : parsed;
        };
    extensions.injectParser(
        (session, stock) ->
            Forwarding.whole(
                ParserInterface.class,
                stock,
                Map.of("parsePlan", parse, "parseQuery", parse, "parseExpression", parse)));
  }

  /** One aggregate over all of {@code rows}. */
  public static LogicalPlan total(NamedExpression aggregate, LogicalPlan rows) {
    return new Aggregate(Scala.list(List.of()), Scala.list(List.of(aggregate)), rows);
  }

  /** A leaf whose rows are on the driver. */
  public static LogicalPlan localRows(List<Attribute> columns, List<InternalRow> rows) {
    return new LocalRelation(Scala.list(columns), Scala.list(rows), false);
  }

  /** Plans a part of an optimized query as it is, without looking for it among cached queries. */
  public static SparkPlan planned(SparkSession session, LogicalPlan part) {
    return QueryExecution.prepareExecutedPlan(session, part);
  }

  /** A subquery whose plan returns one value. */
  public static Expression subqueryOf(LogicalPlan value) {
    return new ScalarSubquery(
        value,
        Scala.list(List.of()),
        NamedExpression.newExprId(),
        Scala.list(List.of()),
        Option.empty(),
        Option.empty());
  }
}
