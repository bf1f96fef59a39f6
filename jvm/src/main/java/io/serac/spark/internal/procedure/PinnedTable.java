package io.serac.spark.internal.procedure;

import io.serac.spark.internal.Scala;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/**
 * One snapshot of an Iceberg or Delta table. It is reached only through SQL, so that the catalog's
 * access rules apply.
 *
 * @param snapshot null for an Iceberg table that has none
 */
record PinnedTable(SparkSession session, String name, boolean isDelta, @Nullable Long snapshot) {
  /** Iceberg's own default for when deletes alone justify rewriting a file. */
  private static final double MANY_DELETED = 0.3;

  private static final int POSITION_DELETES = 1;
  private static final int EQUALITY_DELETES = 2;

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
    if (!isDelta
        && leaf instanceof DataSourceV2Relation relation
        && relation.identifier().isDefined()) {
      // Only after a whole name does Spark look for a metadata table.
      Identifier table = relation.identifier().get();
      name =
          quoted(
              Stream.of(
                      new String[] {relation.catalog().get().name()},
                      table.namespace(),
                      new String[] {table.name()})
                  .flatMap(Arrays::stream));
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

  /** What the whole table's deletes call for, or null. For Delta, Serac must be on. */
  @Nullable String maintenance() {
    if (snapshot == null) {
      return null;
    } else if (isDelta) {
      Reading counted = Reading.of(rows().select(functions.lit(1)));
      if (counted.reasonForStock().isPresent()) {
        return "unknown, since only a native scan counts deleted rows";
      }
      long deleted = counted.metric("seracDeletedByVectors");
      return manyDeleted(
          deleted, deleted + counted.checksum().rows(), "REORG TABLE ... APPLY (PURGE)");
    }
    long[] files = new long[3];
    long[] records = new long[3];
    String totals =
        "SELECT content, count(*), sum(record_count) FROM %s.files VERSION AS OF %d GROUP BY"
            + " content";
    for (Row kind : session.sql(totals.formatted(name, snapshot)).collectAsList()) {
      files[kind.getInt(0)] = kind.getLong(1);
      records[kind.getInt(0)] = kind.getLong(2);
    }
    return files[EQUALITY_DELETES] > 0
        ? files[EQUALITY_DELETES]
            + " equality delete files: call serac.system.convert_equality_deletes"
        : manyDeleted(records[POSITION_DELETES], records[0], "rewrite_data_files");
  }

  private static @Nullable String manyDeleted(long deleted, long stored, String cure) {
    return stored > 0 && deleted >= stored * MANY_DELETED
        ? "%d%% of the stored rows are deleted: run %s".formatted(100 * deleted / stored, cure)
        : null;
  }
}
