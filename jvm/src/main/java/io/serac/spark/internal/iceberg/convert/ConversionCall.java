package io.serac.spark.internal.iceberg.convert;

import java.util.regex.Pattern;
import org.apache.iceberg.BaseMetadataTable;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.SparkExpressionConverter;
import org.jspecify.annotations.Nullable;

/** Parses the string arguments of the conversion procedure, and runs the {@link Conversion}. */
public final class ConversionCall {
  /**
   * Matches a table name with a suffix that selects a branch, tag or snapshot. Such a name is
   * refused, because Iceberg would load the whole table and ignore the suffix.
   */
  private static final Pattern SELECTOR =
      Pattern.compile("(?s).*\\.`?(branch|tag|snapshot_id|at_timestamp)_.*");

  private ConversionCall() {}

  public static ConversionTotals run(
      SparkSession spark,
      String name,
      @Nullable String where,
      @Nullable String branch,
      boolean dryRun) {
    Table table = load(spark, name);
    Expression filter = filterOf(spark, name, where);
    return new Conversion(
            spark, table, branch == null ? SnapshotRef.MAIN_BRANCH : branch, filter, dryRun)
        .run();
  }

  public static Table load(SparkSession spark, String name) {
    Table table;
    try {
      table = Spark3Util.loadIcebergTable(spark, name);
    } catch (AnalysisException | IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "Cannot load '" + name + "' as an Iceberg table: " + e.getMessage(), e);
    }
    if (table == null || table instanceof BaseMetadataTable) {
      throw new IllegalArgumentException("'" + name + "' is not an Iceberg table of data");
    }
    if (SELECTOR.matcher(name).matches() && !SELECTOR.matcher(table.name()).matches()) {
      throw new IllegalArgumentException(
          "'"
              + name
              + "' names a version: give the table alone. The conversion takes a branch as branch"
              + " => '...'");
    }
    return table;
  }

  public static Expression filterOf(SparkSession spark, String name, @Nullable String where) {
    if (where == null) {
      return Expressions.alwaysTrue();
    }
    try {
      return SparkExpressionConverter.convertToIcebergExpression(
          SparkExpressionConverter.collectResolvedSparkExpression(classic(spark), name, where));
    } catch (AnalysisException | IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "Cannot use the argument where => '" + where + "': " + e.getMessage(), e);
    }
  }

  /**
   * Casts the session to the type that Iceberg's method takes. On Spark 4 that is a subclass which
   * Spark 3.5 lacks, so the type is inferred rather than named.
   */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <T extends SparkSession> T classic(SparkSession spark) {
    return (T) spark;
  }
}
