package io.serac.spark.internal.plan.merge;

import io.serac.spark.internal.catalyst.BloomFilters;
import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.catalyst.SparkLine;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.delta.DeltaRules;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.expression.ExprTranslator;
import io.serac.spark.internal.fallback.Report;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.LeftAnti$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/**
 * Drops the target rows of a Delta MERGE that cannot match, before they are joined.
 *
 * <p>Delta joins the source to the target up to three times: to find the touched files, to write
 * rows and to write deletion vectors. It has listed the target's files before, so the filter does
 * not change what the transaction has read, and with that its conflicts.
 */
public final class DeltaMergeRule extends Rule<LogicalPlan> {
  /** Up to this many source rows are listed in the filter, which rules out most pages. */
  private static final int MAX_LISTED_ROWS = 1000;

  private final SparkSession session;

  public DeltaMergeRule(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!plan.containsPattern(TreePattern.JOIN())) {
      return plan;
    } else if (plan instanceof Join join
        && dropsUnmatchedTargets(join)
        && isWorthFiltering(join.right())) {
      // A MERGE that is not filtered is still native, so strict mode does not mind.
      Settings lenient = Settings.of(session).lenient();
      return Report.of(session)
          .attempt(
              lenient,
              DeltaRules.tableInTransaction(),
              "filter a MERGE's target",
              () -> filtered(join))
          .orElse(join);
    }
    return plan.mapChildren(this::apply);
  }

  private static boolean dropsUnmatchedTargets(Join join) {
    Object type = join.joinType();
    return join.condition().isDefined()
        && (type instanceof Inner$ || type instanceof LeftOuter$ || type instanceof LeftAnti$);
  }

  private boolean isWorthFiltering(LogicalPlan target) {
    if (target instanceof Project || target instanceof Filter) {
      return isWorthFiltering(target.children().head());
    }
    return Plans.isDeltaCommandScan(target)
        && Settings.isEnabled(session, Setting.READ)
        && Setting.MERGE_FILTER.in(session)
        && Settings.of(session).allowsAllTables()
        && MergeJoin.isLarge(target, Setting.RUNTIME_FILTER_MIN_ROWS.in(session));
  }

  private LogicalPlan filtered(Join join) {
    List<Expression> sourceKeys = new ArrayList<>();
    List<Expression> targetKeys = new ArrayList<>();
    for (Expression condition : ExprTranslator.operands(join.condition().get(), And.class)) {
      if (condition instanceof EqualTo test
          && BloomFilters.equalKeysHashEqually(test.left(), test.right())) {
        boolean sourceFirst = isKeyOf(join.left(), test.left());
        Expression source = sourceFirst ? test.left() : test.right();
        Expression target = sourceFirst ? test.right() : test.left();
        if (isKeyOf(join.left(), source) && isKeyOf(join.right(), target)) {
          sourceKeys.add(source);
          targetKeys.add(target);
        }
      }
    }
    if (sourceKeys.isEmpty()) {
      throw new UnsupportedException("the MERGE compares no plain keys with =");
    }
    SourceKeys known =
        DeltaSourceKeys.of(join.left(), sourceKeys, session)
            .orElseThrow(
                () -> new UnsupportedException("the source is neither stored nor one small input"));
    LogicalPlan target = withFilter(join.right(), targetKeys, known);
    if (join.joinType() instanceof Inner$ && !join.left().deterministic()) {
      target = neverEmpty(target);
    }
    return join.withNewChildren(Scala.list(List.of(join.left(), target)));
  }

  /** A key is null if its columns are, and never raises an error. */
  private static boolean isKeyOf(LogicalPlan side, Expression key) {
    return key instanceof Attribute column
        ? side.outputSet().contains(column)
        : (key instanceof Cast || key instanceof GetStructField)
            && MergeJoin.isPlain(key)
            && isKeyOf(side, key.children().head());
  }

  /** Filters as near to the scan as the keys exist, which is below the numbering of the rows. */
  private static LogicalPlan withFilter(
      LogicalPlan target, List<Expression> keys, SourceKeys source) {
    boolean hasInput =
        target instanceof Project
            || (target instanceof Filter filter
                && !filter.child().children().isEmpty()
                && filter.condition().deterministic());
    if (hasInput && keys.stream().allMatch(key -> key.references().subsetOf(target.inputSet()))) {
      return target.mapChildren(child -> withFilter(child, keys, source));
    }
    Attribute struct = Plans.newColumn("keys", SourceKeys.structType(keys));
    InternalRow row = new GenericInternalRow(new Object[] {source.struct()});
    // A subquery keeps the bytes of the bloom filter out of the plan's text.
    Expression test =
        SourceKeys.mayMatch(
            keys, SparkLine.subqueryOf(SparkLine.localRows(List.of(struct), List.of(row))));
    for (int index = 0; index < keys.size(); index++) {
      Expression key = keys.get(index);
      List<Object> values = source.valuesOf(index).orElse(List.of());
      if (!values.isEmpty() && values.size() <= MAX_LISTED_ROWS) {
        test =
            new And(
                new In(
                    key,
                    Scala.list(
                        values.stream()
                            .distinct()
                            .<Expression>map(value -> new Literal(value, key.dataType()))
                            .toList())),
                test);
      }
    }
    return target instanceof Filter existing && existing.condition().deterministic()
        ? new Filter(new And(existing.condition(), test), existing.child())
        : new Filter(test, target);
  }

  /**
   * Adds a row of nulls, which matches nothing. Spark would not read the source of a join to an
   * empty target, but Delta counts the source's rows as they are read.
   */
  private static LogicalPlan neverEmpty(LogicalPlan target) {
    List<Attribute> columns =
        Scala.toJava(target.output()).stream()
            .map(column -> column.newInstance().withNullability(true))
            .toList();
    LogicalPlan nulls =
        SparkLine.localRows(columns, List.of(new GenericInternalRow(columns.size())));
    return new Union(Scala.list(List.of(target, nulls)), false, false);
  }
}
