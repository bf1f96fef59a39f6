package io.serac.spark.internal.plan.changes;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.config.Versions;
import io.serac.spark.internal.iceberg.changes.ChangeTable;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/**
 * Makes the lineage columns of a change feed resolvable. Iceberg's own table lacks them, so the
 * {@link HeldRelations} get theirs replaced at once.
 */
public final class LineageRule extends Rule<LogicalPlan> {
  private final ChangeTableRule tables;

  public LineageRule(SparkSession session) {
    this.tables = new ChangeTableRule(session);
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.containsPattern(TreePattern.UNRESOLVED_ATTRIBUTE())
        ? Plans.resolveUp(plan, this::rewrite)
        : plan;
  }

  private LogicalPlan rewrite(LogicalPlan node) {
    if (HeldRelations.isHeld(node) && node.childrenResolved()) {
      return tables.apply(node.children().head());
    }
    return withStreamLineage(node);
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
    return Versions.isSparkBefore("4.0")
            && (node instanceof Project || node instanceof Aggregate)
            && node.isStreaming()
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
