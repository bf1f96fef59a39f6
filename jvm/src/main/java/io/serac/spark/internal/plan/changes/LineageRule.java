package io.serac.spark.internal.plan.changes;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.catalyst.SparkLine;
import io.serac.spark.internal.iceberg.changes.ChangeTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/**
 * Resolves the lineage columns of a change feed. Iceberg's own table lacks them, so a query that
 * names one cannot wait for {@link ChangeTableRule}.
 */
public final class LineageRule extends Rule<LogicalPlan> {
  private final ChangeTableRule tables;

  public LineageRule(SparkSession session) {
    this.tables = new ChangeTableRule(session);
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!plan.containsPattern(TreePattern.UNRESOLVED_ATTRIBUTE())
        || !plan.exists(node -> !missingLineage(node).isEmpty())) {
      return plan;
    }
    // A relation's metadata columns get new ids with each copy, and some may be resolved already.
    Map<ExprId, Attribute> renewed = new HashMap<>();
    return Plans.resolveUp(
        plan,
        node -> {
          if (!(node instanceof LeafNode)) {
            return withStreamLineage(node.mapExpressions(value -> renew(value, renewed)));
          }
          LogicalPlan replaced = tables.rewrite(node);
          for (Attribute old : Scala.toJava(node.metadataOutput())) {
            replaced
                .metadataOutput()
                .find(
                    column ->
                        column.name().equals(old.name()) && !replaced.outputSet().contains(old))
                .foreach(column -> renewed.put(old.exprId(), column));
          }
          return replaced;
        });
  }

  private static Expression renew(Expression value, Map<ExprId, Attribute> renewed) {
    return value instanceof AttributeReference column && renewed.containsKey(column.exprId())
        ? column.withExprId(renewed.get(column.exprId()).exprId())
        : value.mapChildren(part -> renew(part, renewed));
  }

  private static List<String> missingLineage(LogicalPlan node) {
    return Stream.of(ChangeTable.ROW_ID, ChangeTable.SEQUENCE_NUMBER)
        .filter(
            name ->
                node.expressions()
                    .exists(
                        value ->
                            value.exists(
                                part ->
                                    part instanceof UnresolvedAttribute column
                                        && column.nameParts().last().equalsIgnoreCase(name))))
        .toList();
  }

  /** Spark 3.5 has no metadata columns for streams, so those that a projection names are added. */
  private static LogicalPlan withStreamLineage(LogicalPlan node) {
    return SparkLine.SPARK.startsWith("3.")
            && (node instanceof Project || node instanceof Aggregate)
        ? node.mapChildren(child -> addToStream(child, missingLineage(node)))
        : node;
  }

  private static LogicalPlan addToStream(LogicalPlan plan, List<String> columns) {
    if (plan instanceof StreamingRelationV2 stream
        && stream.table() instanceof ChangeTable table
        && table.hasLineage()) {
      return ChangeTableRule.withColumns(stream, columns);
    }
    return plan instanceof SubqueryAlias || plan instanceof Filter
        ? plan.mapChildren(child -> addToStream(child, columns))
        : plan;
  }
}
