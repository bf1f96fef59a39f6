package io.serac.spark.internal.plan.changes;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.iceberg.changes.ChangeTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;

/**
 * Replaces Iceberg's {@code changes} table at the end of analysis, which is before Spark refuses to
 * read that table as a stream.
 */
public final class ChangeTableRule extends Rule<LogicalPlan> {
  private final SparkSession session;

  public ChangeTableRule(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return Plans.resolveUp(plan, this::rewrite);
  }

  private LogicalPlan rewrite(LogicalPlan node) {
    if (node instanceof DataSourceV2Relation batch) {
      return ofBatch(batch);
    } else if (node instanceof StreamingRelationV2 stream) {
      return replacement(stream.table())
          .<LogicalPlan>map(table -> Scala.copy(stream, "table", table))
          .orElse(stream);
    }
    return node;
  }

  /** The class is checked by name, since Iceberg may be absent from the class path. */
  private Optional<ChangeTable> replacement(Object table) {
    return Plans.isFromIceberg(table)
            && table.getClass().getSimpleName().equals("SparkChangelogTable")
            && ChangeTable.isEnabled(session)
        ? ChangeTable.replacing(table, session)
        : Optional.empty();
  }

  private LogicalPlan ofBatch(DataSourceV2Relation stock) {
    DataSourceV2Relation relation =
        replacement(stock.table()).map(table -> Scala.copy(stock, "table", table)).orElse(stock);
    if (!(relation.table() instanceof ChangeTable table)) {
      return relation;
    } else if (relation.options().containsKey(ChangeTable.KEYED_BY_ROW_ID)) {
      if (!table.hasLineage()) {
        throw new IllegalArgumentException(
            "_row_id cannot identify the rows of "
                + table.name()
                + ", since it needs format version 3");
      }
      relation = withColumns(relation, List.of(ChangeTable.ROW_ID));
    }
    // For a temporary view, Spark 4.1 loads the table from its catalog again, and would find that
    // Iceberg's own table lacks the lineage columns.
    boolean hasLineage =
        relation.output().exists(column -> ChangeTable.LINEAGE.contains(column.name()));
    return hasLineage && relation.catalog().isDefined()
        ? Scala.copy(relation, "catalog", Option.empty())
        : relation;
  }

  static <T extends LogicalPlan> T withColumns(T relation, List<String> names) {
    List<Attribute> output = new ArrayList<>(Scala.toJava(relation.output()));
    for (String name : names) {
      if (output.stream().noneMatch(column -> column.name().equals(name))) {
        output.add(Plans.newColumn(name, DataTypes.LongType).withNullability(true));
      }
    }
    return output.size() == relation.output().size()
        ? relation
        : Scala.copy(relation, "output", Scala.list(output));
  }
}
