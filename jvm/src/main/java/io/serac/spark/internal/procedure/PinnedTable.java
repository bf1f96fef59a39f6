package io.serac.spark.internal.procedure;

import io.serac.spark.internal.Scala;
import io.serac.spark.internal.plan.Plans;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.jspecify.annotations.Nullable;

/**
 * One snapshot of an Iceberg or Delta table. It is reached only through SQL, so that the catalog's
 * access rules apply.
 *
 * @param snapshot null for an Iceberg table that has none
 */
record PinnedTable(SparkSession session, String name, boolean isDelta, @Nullable Long snapshot) {
  static PinnedTable of(SparkSession session, String given) {
    String name = quoted(session, given);
    LogicalPlan source = session.sql("SELECT * FROM " + name).queryExecution().analyzed();
    if (source.exists(node -> node.nodeName().equals("View"))) {
      throw new IllegalArgumentException("'" + given + "' is a view, and not a table");
    }
    Object leaf = source.collectLeaves().head();
    Object format =
        leaf instanceof DataSourceV2Relation relation
            ? relation.table()
            : leaf instanceof LogicalRelation relation
                    && relation.relation() instanceof HadoopFsRelation files
                ? files.fileFormat()
                : leaf;
    boolean isDelta = format.getClass().getName().startsWith("org.apache.spark.sql.delta.");
    if (!isDelta && !format.getClass().getName().startsWith("org.apache.iceberg.")) {
      throw new IllegalArgumentException("'" + given + "' is neither an Iceberg nor a Delta table");
    }
    if (!isDelta) {
      // Only after a whole name does Spark look for a metadata table.
      name = Plans.wholeName(leaf).map(parts -> quoted(parts.stream())).orElse(name);
    }
    String latest =
        isDelta
            ? "DESCRIBE HISTORY %s LIMIT 1"
            : "SELECT snapshot_id FROM %s.refs WHERE name = 'main'";
    List<Row> found = session.sql(latest.formatted(name)).collectAsList();
    return new PinnedTable(
        session, name, isDelta, found.isEmpty() ? null : found.get(0).getLong(0));
  }

  private static String quoted(SparkSession session, String name) {
    try {
      return quoted(
          Scala.toJava(session.sessionState().sqlParser().parseMultipartIdentifier(name)).stream());
    } catch (AnalysisException e) {
      throw new IllegalArgumentException("'" + name + "' is not the name of a table", e);
    }
  }

  private static String quoted(Stream<String> parts) {
    return parts.map(part -> "`" + part.replace("`", "``") + "`").collect(Collectors.joining("."));
  }

  Dataset<Row> rows() {
    return session.sql(
        "SELECT * FROM " + name + (snapshot == null ? " LIMIT 0" : " VERSION AS OF " + snapshot));
  }
}
