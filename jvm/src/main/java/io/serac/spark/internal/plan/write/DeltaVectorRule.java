package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.bridge.NativeLibrary;
import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.config.Versions;
import io.serac.spark.internal.delta.DeltaRules;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.fallback.ExecutorCheck;
import io.serac.spark.internal.fallback.Report;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Length;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Substring;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.Partial$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;
import org.apache.spark.sql.types.DataTypes;

/**
 * Builds the bitmaps of a Delta command's deletion vectors natively.
 *
 * <p>Delta joins each deleted position to its file's earlier vector, and adds it to a bitmap in an
 * aggregate. This rule collects the positions below that join, so one row for each file is joined,
 * and is the result of the aggregate's first stage. Delta merges and stores the bitmaps.
 */
public final class DeltaVectorRule extends Rule<SparkPlan> {
  /** The aggregate's class is matched by name, since Delta may be absent from the class path. */
  private static final String AGGREGATOR =
      "org.apache.spark.sql.catalyst.expressions.aggregation.BitmapAggregator";

  /** A blob is Delta's portable bitmap, with a length before it and a checksum after. */
  private static final int FRAME_BYTES = 4;

  /** Spark plans a query several times, and the report is to count its aggregate once. */
  private static final ThreadLocal<ExprId> LAST_REPORTED = new ThreadLocal<>();

  private final SparkSession session;

  public DeltaVectorRule(SparkSession session) {
    this.session = session;
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    if (plan instanceof ObjectHashAggregateExec aggregate
        && aggregate.aggregateExpressions().size() == 1
        && aggregate.aggregateExpressions().head().mode() instanceof Partial$
        && aggregate
            .aggregateExpressions()
            .head()
            .aggregateFunction()
            .getClass()
            .getName()
            .equals(AGGREGATOR)
        && Settings.isEnabled(session, Setting.WRITE)) {
      return attempt(aggregate);
    }
    return plan.mapChildren(this::apply);
  }

  private SparkPlan attempt(ObjectHashAggregateExec aggregate) {
    Settings settings = Settings.of(session).forOptionalPaths();
    String table = DeltaRules.tableInTransaction();
    ExprId id = aggregate.aggregateExpressions().head().resultId();
    Report report = id.equals(LAST_REPORTED.get()) ? Report.unread() : Report.of(session);
    LAST_REPORTED.set(id);
    return report
        .attempt(settings, table, "collect deleted positions", () -> replace(aggregate, settings))
        .orElse(aggregate);
  }

  private SparkPlan replace(ObjectHashAggregateExec aggregate, Settings settings) {
    Settings.requireSwitch(session, Setting.DELTA_VECTORS);
    if (!settings.allowsAllTables()) {
      throw new UnsupportedException(
          UnsupportedException.Cause.USER_CHOICE, "some tables are excluded");
    }
    Versions.requireDelta(DeltaRules.version(), settings);
    NativeLibrary.require();
    ExecutorCheck.require(session);
    AggregateExpression function = aggregate.aggregateExpressions().head();
    if (function.filter().isDefined()
        || !(function.aggregateFunction().children().head() instanceof Attribute position
            && !position.nullable())
        || aggregate
            .groupingExpressions()
            .exists(key -> ((Expression) key).references().contains(position))) {
      throw unknownPlan();
    }
    CollectPositions collect = CollectPositions.at(0, 1, session);
    SparkPlan bitmaps = collected(aggregate.child(), position, collect);

    List<NamedExpression> output = Scala.toJava(aggregate.groupingExpressions());
    Expression bitmap =
        new Substring(
            collect.bitmap(),
            integer(FRAME_BYTES + 1),
            new Subtract(new Length(collect.bitmap()), integer(2 * FRAME_BYTES)));
    output.add(Plans.alias(bitmap, aggregate.output().last()));
    return Plans.tagged(new ProjectExec(Scala.list(output), bitmaps), aggregate);
  }

  /** Returns {@code plan} with one row for each file, and its bitmap in place of the position. */
  private static SparkPlan collected(SparkPlan plan, Attribute position, CollectPositions collect) {
    if (plan instanceof ProjectExec project
        && isLookUp(project.child())
        && project.child().outputSet().contains(position)) {
      List<NamedExpression> columns = new ArrayList<>(List.of(collect.bitmap()));
      for (NamedExpression column : Scala.toJava(project.projectList())) {
        if (!column.exprId().equals(position.exprId())) {
          require(
              ((Expression) column).deterministic()
                  && !((Expression) column).references().contains(position));
          columns.add(column);
        }
      }
      return Plans.tagged(
          new ProjectExec(Scala.list(columns), collected(project.child(), position, collect)),
          project);
    } else if (isLookUp(plan) && plan.children().head().outputSet().contains(position)) {
      require(!plan.references().contains(position));
      return plan.withNewChildren(
          Scala.list(
              List.of(
                  collected(plan.children().head(), position, collect), plan.children().last())));
    }
    List<Attribute> others =
        Scala.toJava(plan.output()).stream()
            .filter(column -> !column.exprId().equals(position.exprId()))
            .toList();
    require(
        others.size() == 1
            && others.get(0).dataType().equals(DataTypes.StringType)
            && !others.get(0).nullable());
    SparkPlan rows =
        Plans.tagged(new ProjectExec(Scala.list(List.of(others.get(0), position)), plan), plan);
    SparkPlan batches = Plans.tagged(new FeedBatches(List.of(0, 1)).over(rows), plan);
    return Plans.tagged(collect.over(batches), plan);
  }

  /** Whether {@code plan} adds columns to the rows on its left, within their tasks. */
  private static boolean isLookUp(SparkPlan plan) {
    return plan instanceof BroadcastHashJoinExec join && join.joinType() instanceof LeftOuter$;
  }

  private static void require(boolean isAsExpected) {
    if (!isAsExpected) {
      throw unknownPlan();
    }
  }

  private static UnsupportedException unknownPlan() {
    return new UnsupportedException("the positions do not come with just their file's path");
  }

  private static Expression integer(int value) {
    return new Literal(value, DataTypes.IntegerType);
  }
}
