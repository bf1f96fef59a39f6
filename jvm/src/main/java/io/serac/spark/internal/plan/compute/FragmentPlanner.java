package io.serac.spark.internal.plan.compute;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.error.UnsupportedException.Cause;
import io.serac.spark.internal.expression.AggregateTranslator;
import io.serac.spark.internal.expression.ExprTranslator;
import io.serac.spark.internal.expression.Subqueries;
import io.serac.spark.internal.fallback.PlanFallback;
import io.serac.spark.internal.plan.files.ParquetScans;
import io.serac.spark.internal.plan.operator.BatchConsumer;
import io.serac.spark.internal.spec.Expr;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.execution.CodegenSupport;
import org.apache.spark.sql.execution.CollectLimitExec;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.LocalLimitExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.TakeOrderedAndProjectExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.jspecify.annotations.Nullable;

/** Decides how much of one {@link Fragment}, and of the node above it, is native. */
final class FragmentPlanner {
  /** Up to this limit, ranking the rows first costs far less than decoding all their columns. */
  private static final int MAX_RANKED_ROWS = 10_000;

  private final SparkSession session;
  private final Fragment fragment;
  private final List<String> leftToSpark = new ArrayList<>();

  /** The filter's conditions that stay in Spark. */
  private final List<Expression> rest = new ArrayList<>();

  private Work work;

  /** A plain Parquet scan that turned out not to be native, with the reason above it. */
  private @Nullable SparkPlan refusedScan;

  FragmentPlanner(SparkSession session, Fragment fragment) {
    this.session = session;
    this.fragment = fragment;
    List<Expression> conditions = new ArrayList<>();
    if (fragment.filter() != null) {
      Expression filter = fragment.filter().condition();
      for (Expression condition : ExprTranslator.operands(filter, And.class)) {
        boolean isNative = attempt(Setting.FILTER, () -> checkCondition(condition, filter));
        (isNative ? conditions : rest).add(condition);
      }
    }
    conditions.sort(Comparator.comparingInt(FragmentPlanner::turnOf));
    this.work = Work.ofFilter(conditions, List.copyOf(rest), fragment.columns());
  }

  /**
   * Spark tests a condition only on the rows that passed those before it, but moves each IS NOT
   * NULL: it tests a column before the conditions that read it, and anything else last.
   */
  private static int turnOf(Expression condition) {
    if (condition instanceof IsNotNull test) {
      return test.child() instanceof Attribute ? 0 : 2;
    }
    return 1;
  }

  private void checkCondition(Expression condition, Expression filter) {
    if (condition instanceof BloomFilterMightContain) {
      Settings.requireSwitch(session, Setting.RUNTIME_FILTER);
    }
    Expr translated = translate(condition);
    if (!filter.deterministic()) {
      // Dropping rows first would change which rows a condition such as rand() < 0.5 sees.
      throw new UnsupportedException("the filter is not deterministic");
    } else if (ExprTranslator.mayFail(translated) && (!rest.isEmpty() || turnOf(condition) == 2)) {
      throw new UnsupportedException("a condition that can fail must follow others in Spark");
    }
  }

  /** Replaces {@code aggregate}, whose input is the fragment, or returns empty if it stays. */
  Optional<SparkPlan> replace(BaseAggregateExec aggregate) {
    SparkPlan stock = (SparkPlan) aggregate;
    boolean isNative =
        attempt(
            Setting.AGGREGATE,
            () -> {
              requireWholeFilter("the aggregate");
              List<AggregateExpression> functions = Scala.toJava(aggregate.aggregateExpressions());
              List<Expression> keys =
                  Scala.toJava(aggregate.groupingExpressions()).stream()
                      .map(Expression.class::cast)
                      .toList();
              AggregateTranslator parts = new AggregateTranslator(keys, functions);
              List<Expression> values = parts.values().stream().map(fragment::inline).toList();
              values.forEach(this::translate);
              boolean trustsCounts =
                  Setting.METADATA.in(session)
                      && Boolean.parseBoolean(
                          session
                              .conf()
                              .get("spark.sql.iceberg.aggregate-push-down.enabled", "true"));
              work =
                  work.withAggregate(
                      values, parts.layout(), Scala.toJava(stock.output()), trustsCounts);
            });
    return isNative ? node(stock, List.of()) : Optional.empty();
  }

  /** Rewrites the fragment for {@code parent}, which is null if the fragment is the whole plan. */
  SparkPlan below(@Nullable SparkPlan parent) {
    if (refusedScan != null) {
      return onStockScan();
    }
    if (parent instanceof TakeOrderedAndProjectExec top) {
      attempt(Setting.LIMIT, () -> rank(top));
    } else if (rest.isEmpty() && Setting.LIMIT.in(session) && limitOf(parent) > 0) {
      work = work.withTop(limitOf(parent), List.of());
    }
    // Generated code above the fragment computes a column only for the rows that reach its use,
    // such as those that a join matches. That is quicker than computing all, and fails on fewer.
    boolean needsAllColumns = !(parent instanceof CodegenSupport) || parent instanceof SortExec;
    boolean wantsBatches = parent instanceof BatchConsumer;
    boolean computesColumns =
        hasColumn(value -> wantsBatches ? !(value instanceof Attribute) : !isPassedOn(value));
    if (needsAllColumns && computesColumns && attempt(Setting.PROJECT, this::project)) {
      return node(fragment.top(), Scala.toJava(fragment.top().outputOrdering()))
          .orElseGet(this::onStockScan);
    }
    boolean isWanted =
        fragment.isPlainParquet()
            ? work.computes() || (wantsBatches && rest.isEmpty() && !computesColumns)
            : !work.conditions().isEmpty() || work.shape().limit() > 0 || !leftToSpark.isEmpty();
    return isWanted ? filterOnly() : fragment.top();
  }

  /** Rewrites the fragment with a node that does no more than filter, even if it has no filter. */
  SparkPlan filterOnly() {
    return node(fragment.scan(), Scala.toJava(fragment.scan().outputOrdering()))
        .map(node -> fragment.over(node, rest))
        .orElseGet(this::onStockScan);
  }

  private static int limitOf(@Nullable SparkPlan parent) {
    if (parent instanceof CollectLimitExec limit) {
      return limit.limit();
    }
    return parent instanceof LocalLimitExec limit ? limit.limit() : 0;
  }

  private void rank(TakeOrderedAndProjectExec top) {
    requireWholeFilter("ORDER BY with LIMIT");
    if (top.limit() > MAX_RANKED_ROWS) {
      throw new UnsupportedException("ORDER BY has a LIMIT above " + MAX_RANKED_ROWS);
    } else if (!fragment.projections().stream().allMatch(ProjectExec::deterministic)) {
      throw new UnsupportedException("ORDER BY with LIMIT has a column that is not deterministic");
    }
    List<Expression> order = new ArrayList<>();
    for (SortOrder key : Scala.toJava(top.sortOrder())) {
      Expression value = fragment.inline(key.child());
      translate(value);
      order.add(new SortOrder(value, key.direction(), key.nullOrdering(), Scala.list(List.of())));
    }
    work = work.withTop(top.limit(), order);
  }

  private boolean hasColumn(Predicate<Expression> test) {
    return fragment.projections().stream()
        .flatMap(project -> Scala.toJava(project.projectList()).stream())
        .anyMatch(column -> column instanceof Alias alias && test.test(alias.child()));
  }

  private static boolean isPassedOn(Expression value) {
    return value instanceof Attribute
        || value instanceof Literal
        || (value instanceof GetStructField field && isPassedOn(field.child()));
  }

  private void project() {
    requireWholeFilter("the projection");
    List<Attribute> output = Scala.toJava(fragment.top().output());
    work = work.withProjection(output.stream().map(fragment::inline).toList(), output);
  }

  private void requireWholeFilter(String above) {
    if (!rest.isEmpty()) {
      throw new UnsupportedException(Cause.USER_CHOICE, above + " follows a condition in Spark");
    }
  }

  private Expr translate(Expression expression) {
    return ExprTranslator.translate(Subqueries.withNulls(expression), fragment.columns());
  }

  /** Runs {@code plan} if its switch is on. Returns false, and notes why, if the work stays. */
  private boolean attempt(Setting<Boolean> part, Runnable plan) {
    try {
      Settings.requireSwitch(session, part);
      plan.run();
      return true;
    } catch (UnsupportedException refusal) {
      // Spark's own work on plain Parquet is no fallback, since only native work makes that scan
      // native.
      if (!fragment.isPlainParquet()) {
        Settings.of(session).forOptionalPaths().allowFallback("the work above a scan", refusal);
      }
      if (!leftToSpark.contains(refusal.reason())) {
        leftToSpark.add(refusal.reason());
      }
      return false;
    }
  }

  /** The node that stands in for {@code replaced}, or empty if a Parquet scan cannot be native. */
  private Optional<SparkPlan> node(SparkPlan replaced, List<SortOrder> ordering) {
    Optional<SparkPlan> scan =
        fragment.scan() instanceof FileSourceScanExec files
            ? swap(files)
            : Optional.of(fragment.scan());
    var context =
        new ComputeExec.Context(
            replaced.outputPartitioning(),
            ordering,
            List.copyOf(leftToSpark),
            List.of(),
            Settings.of(session));
    return scan.map(source -> Plans.tagged(new ComputeExec(work, context, source), replaced));
  }

  private Optional<SparkPlan> swap(FileSourceScanExec parquet) {
    Settings settings = Settings.of(session).forOptionalPaths();
    return PlanFallback.attempt(
        settings,
        () -> "the scan of " + parquet.relation().location(),
        () -> Optional.of(ParquetScans.swap(parquet, settings)),
        reason -> {
          refusedScan = ParquetScans.labelled(parquet, reason);
          return Optional.empty();
        });
  }

  private SparkPlan onStockScan() {
    List<Expression> all =
        fragment.filter() == null ? List.of() : List.of(fragment.filter().condition());
    return fragment.over(Objects.requireNonNull(refusedScan), all);
  }
}
