package io.serac.spark.internal.procedure;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.iceberg.scan.ScanLayout;
import io.serac.spark.internal.procedure.Procedure.Parameter;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The {@code check} procedure. It reads one snapshot of a table with Serac on and off, and compares
 * checksums and times. Its result reveals none of the table's values.
 */
final class CheckProcedure implements Procedure {
  @Override
  public String name() {
    return "check";
  }

  @Override
  public String description() {
    return "Reads a table with Serac on and off, and compares the rows and the times";
  }

  @Override
  public List<Parameter> parameters() {
    return List.of(
        new Parameter("table", DataTypes.StringType, true),
        new Parameter("where", DataTypes.StringType, false),
        new Parameter("max_size", DataTypes.StringType, false));
  }

  @Override
  public StructType resultType() {
    return new StructType()
        .add("checksums_match", DataTypes.BooleanType, false)
        .add("snapshot", DataTypes.LongType, true)
        .add("rows", DataTypes.LongType, false)
        .add("stock_seconds", DataTypes.DoubleType, false)
        .add("serac_seconds", DataTypes.DoubleType, false)
        .add("native_splits", DataTypes.LongType, false)
        .add("left_to_stock", DataTypes.StringType, true)
        .add("maintenance", DataTypes.StringType, true);
  }

  @Override
  public List<Row> call(SparkSession spark, Row arguments) {
    Settings.require(spark, Setting.PROCEDURES);
    SparkSession session = Procedures.copyOf(spark);
    // A cloned session loses the current catalog and namespace that USE set.
    CatalogManager catalogs = spark.sessionState().catalogManager();
    session.sessionState().catalogManager().setCurrentCatalog(catalogs.currentCatalog().name());
    if (!Arrays.equals(
        catalogs.currentNamespace(), session.sessionState().catalogManager().currentNamespace())) {
      session.sessionState().catalogManager().setCurrentNamespace(catalogs.currentNamespace());
    }
    session.conf().set("spark.sql.adaptive.enabled", false);
    // Comet would take over the scan that is meant to run on stock.
    session.conf().set("spark.comet.enabled", false);
    session.conf().set(Setting.STRICT.key(), false);
    session.conf().set(Setting.ENABLED.key(), false);
    PinnedTable table = PinnedTable.of(session, Procedure.table(arguments));
    String where = arguments.getString(1);
    Supplier<Dataset<Row>> rows = () -> where == null ? table.rows() : table.rows().where(where);
    checkQuery(rows.get(), arguments.getString(2));

    // Serac goes first, so that any cold cache counts against it.
    session.conf().set(Setting.ENABLED.key(), true);
    session.conf().set(Setting.READ.key(), true);
    TimedRead serac = TimedRead.of(rows.get());
    String leftToStock = leftToStock(serac, rows, session);
    String maintenance = MaintenanceAdvice.of(table, serac);
    session.conf().set(Setting.ENABLED.key(), false);
    TimedRead stock = TimedRead.of(rows.get());
    boolean matches = serac.checksum().equals(stock.checksum()) || matchAsJson(rows, session);

    return List.of(
        RowFactory.create(
            matches,
            table.snapshot(),
            stock.checksum().rows(),
            stock.seconds(),
            serac.seconds(),
            serac.metric("seracSplits"),
            leftToStock,
            maintenance));
  }

  /** A variant has many encodings, and readers of a shredded one do not choose the same. */
  private static boolean matchAsJson(Supplier<Dataset<Row>> rows, SparkSession session) {
    Predicate<DataType> hasVariant =
        type -> type.existsRecursively(part -> part.typeName().equals("variant"));
    if (!hasVariant.test(rows.get().schema())) {
      return false;
    }
    Column[] columns =
        Arrays.stream(rows.get().schema().fields())
            .map(
                field -> {
                  Column column = functions.col(QuotingUtils.quoteIdentifier(field.name()));
                  return hasVariant.test(field.dataType()) ? functions.to_json(column) : column;
                })
            .toArray(Column[]::new);
    TimedRead stock = TimedRead.of(rows.get().select(columns));
    session.conf().set(Setting.ENABLED.key(), true);
    return TimedRead.of(rows.get().select(columns)).checksum().equals(stock.checksum());
  }

  private static void checkQuery(Dataset<Row> rows, @Nullable String maxSize) {
    LogicalPlan plan = rows.queryExecution().optimizedPlan();
    if (rows.queryExecution().analyzed() instanceof Filter where && mayVary(where.condition())) {
      throw new IllegalArgumentException(
          "The argument where must choose the same rows each time: use no random number, current"
              + " time or subquery");
    } else if (plan.exists(node -> node instanceof InMemoryRelation)) {
      throw new IllegalArgumentException("The table is cached, so neither reader would run");
    }
    if (maxSize != null) {
      long limit = bytes(maxSize);
      double size =
          Scala.toJava(plan.collectLeaves()).stream()
              .mapToDouble(CheckProcedure::storedBytes)
              .sum();
      if (size > limit) {
        throw new IllegalArgumentException(
            "The files to read hold %s, which is past max_size => '%s': narrow it with where"
                .formatted(Utils.bytesToString((long) size), maxSize));
      }
    }
  }

  private static boolean mayVary(Expression condition) {
    return !condition.deterministic()
        || condition.containsPattern(TreePattern.CURRENT_LIKE())
        || condition.containsPattern(TreePattern.PLAN_EXPRESSION());
  }

  /**
   * The size of the files that a scan reads. Delta's statistics give that size, but Iceberg's are
   * estimated from the column types, so its scan tasks are added up instead.
   */
  private static double storedBytes(LogicalPlan leaf) {
    return leaf instanceof DataSourceV2ScanRelation relation
        ? (double) ScanLayout.storedBytes(relation.scan())
        : leaf.stats().sizeInBytes().toDouble();
  }

  private static long bytes(String size) {
    try {
      return JavaUtils.byteStringAsBytes(size);
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(
          "The argument max_size is '" + size + "', expected a size such as 10g", e);
    }
  }

  /**
   * Describes what fell back to stock and why, or returns null if nothing did. The reason for a
   * whole scan is in the plan. Only an executor knows the reason for a split, so the read is
   * repeated in strict mode, whose error carries that reason.
   */
  private static @Nullable String leftToStock(
      TimedRead serac, Supplier<Dataset<Row>> rows, SparkSession session) {
    long splits = serac.metric("seracStockSplits");
    if (splits == 0) {
      return serac.reasonForStock().map(reason -> "the scan: " + reason).orElse(null);
    }
    session.conf().set(Setting.STRICT.key(), true);
    try {
      TimedRead.of(rows.get());
      return splits + " splits, for want of memory at the time";
    } catch (Exception e) {
      Matcher reason =
          Pattern.compile(Settings.STRICT_REASON + "(.*)").matcher(ExceptionUtils.getStackTrace(e));
      if (!reason.find()) {
        throw e;
      }
      return splits + " splits, such as " + reason.group(1);
    } finally {
      session.conf().set(Setting.STRICT.key(), false);
    }
  }
}
