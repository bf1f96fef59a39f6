package io.serac.spark.internal.plan.changes;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.iceberg.changes.ChangeTable;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.analysis.PlanWithUnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedWith;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.command.ExplainCommand;
import scala.Product;

/**
 * Keeps Spark from resolving any name against a change feed before {@link LineageRule} has replaced
 * its table. In a subquery, {@code _row_id} would otherwise be taken for the outer table's.
 *
 * <p>Spark resolves a node only after its children, so each relation that may be a feed is put
 * under a filter that can never be resolved.
 */
public final class HeldRelations {
  /** Only text with a match needs its relations held. */
  public static final Pattern LINEAGE =
      Pattern.compile(
          ChangeTable.ROW_ID + "|" + ChangeTable.SEQUENCE_NUMBER, Pattern.CASE_INSENSITIVE);

  private static final Expression NEVER =
      UnresolvedAttribute.quoted("serac: held until its table is known");

  private HeldRelations() {}

  /** Holds the relations of a plan or an expression that has just been parsed. */
  public static TreeNode<?> hold(TreeNode<?> parsed) {
    return parsed instanceof LogicalPlan plan ? inPlan(plan) : inExpression((Expression) parsed);
  }

  static boolean isHeld(LogicalPlan plan) {
    return plan instanceof Filter filter && filter.condition().equals(NEVER);
  }

  private static LogicalPlan inPlan(LogicalPlan plan) {
    if (isHeld(plan) || plan.analyzed()) {
      return plan;
    } else if (plan instanceof ExplainCommand explain) {
      return Scala.copy(explain, "logicalPlan", inPlan(explain.logicalPlan()));
    }
    boolean isQuery =
        plan instanceof Project
            || plan instanceof Filter
            || plan instanceof SubqueryAlias
            || plan instanceof Join
            || plan instanceof Aggregate
            || plan instanceof Generate;
    return inDefinitions(plan)
        .mapExpressions(HeldRelations::inExpression)
        .mapChildren(
            child -> isQuery && mayBeAFeed(child) ? new Filter(NEVER, child) : inPlan(child));
  }

  /** The definitions of a WITH are not its children. Each is a tuple of a name and a plan. */
  private static LogicalPlan inDefinitions(LogicalPlan plan) {
    if (!(plan instanceof UnresolvedWith with)) {
      return plan;
    }
    List<Product> definitions =
        Scala.toJava(with.cteRelations()).stream()
            .<Product>map(named -> Scala.copy(named, "_2", inPlan(named._2())))
            .toList();
    return Plans.mapMembers(
        with, member -> with.cteRelations().equals(member) ? Scala.list(definitions) : member);
  }

  private static Expression inExpression(Expression value) {
    if (!value.containsPattern(TreePattern.PLAN_EXPRESSION())) {
      return value;
    }
    Expression own =
        value instanceof SubqueryExpression subquery
            ? subquery.withNewPlan(inPlan(subquery.plan()))
            : value;
    return own.mapChildren(HeldRelations::inExpression);
  }

  private static boolean mayBeAFeed(LogicalPlan plan) {
    return plan instanceof UnresolvedRelation table
        ? table.multipartIdentifier().size() > 1
            && table.multipartIdentifier().last().equalsIgnoreCase("changes")
        : plan instanceof PlanWithUnresolvedIdentifier;
  }
}
