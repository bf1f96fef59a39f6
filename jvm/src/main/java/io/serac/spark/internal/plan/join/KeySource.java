package io.serac.spark.internal.plan.join;

import io.serac.spark.internal.catalyst.BloomFilters;
import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.expression.ExprTranslator;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.SparkStrategies;
import org.apache.spark.sql.execution.datasources.CatalogFileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;

/**
 * A part of one side of a join that has all of that side's keys, and is cheap to run a second time.
 *
 * @param scannedRows the rows that its scans read
 * @param conditions how many of its conditions are likely to drop rows, which is at least one
 */
record KeySource(LogicalPlan plan, Attribute key, long scannedRows, long conditions) {
  /** More keys than this would overfill the largest filter that Spark builds by default. */
  private static final long MAX_ROWS = 32_000_000;

  /** The sources of the values of {@code key} in {@code plan}, the most filtered first. */
  static List<KeySource> of(LogicalPlan plan, Attribute key, SparkStrategies planner) {
    List<KeySource> sources = new ArrayList<>();
    if (!plan.outputSet().contains(key)) {
      return sources;
    }
    LogicalPlan candidate = withRepeatableConditions(plan);
    if (isCheap(candidate, planner) && conditionsIn(candidate) > 0) {
      sources.add(new KeySource(candidate, key, scannedRows(candidate), conditionsIn(candidate)));
    }
    if (plan instanceof Join join) {
      EquiJoin sides = new EquiJoin(join);
      int side = sides.sideOf(key);
      sources.addAll(of(sides.side(side), key, planner));
      for (Attribute partner :
          sides.dropsUnmatched(side) ? sides.partnersOf(key) : List.<Attribute>of()) {
        sources.addAll(of(sides.side(1 - side), partner, planner));
      }
    } else {
      inputColumn(plan, key)
          .ifPresent(input -> sources.addAll(of(plan.children().head(), input, planner)));
    }
    return sources;
  }

  /**
   * The column of its only child that {@code plan} passes on as {@code column}. If that child loses
   * its rows with some value there, {@code plan} loses just its own rows with that value.
   */
  static Optional<Attribute> inputColumn(LogicalPlan plan, Attribute column) {
    if (!isRepeatable(plan)) {
      return Optional.empty();
    } else if (plan instanceof Filter) {
      return Optional.of(column);
    } else if (plan instanceof Project project) {
      return definitionOf(column, Scala.toJava(project.projectList()));
    } else if (plan instanceof Aggregate groups) {
      return definitionOf(column, Scala.toJava(groups.aggregateExpressions()))
          .filter(input -> groups.groupingExpressions().exists(input::semanticEquals));
    }
    return Optional.empty();
  }

  /**
   * Whether this source is likely to save more than it costs on a scan of {@code targetRows}.
   * Reading a row natively takes about a tenth as long as shuffling it, and adding its key to a
   * filter a third. So a source may be larger than its target only if many conditions leave few of
   * its rows.
   */
  boolean paysFor(long targetRows) {
    long most = conditions >= 4 ? targetRows * 5 : targetRows / 2;
    return scannedRows <= Math.min(most, MAX_ROWS);
  }

  /** The keys to size a filter for. If there are more, the filter merely lets more rows pass. */
  long expectedKeys(long targetRows) {
    return Math.min(scannedRows, targetRows) / 4;
  }

  static long scannedRows(LogicalPlan plan) {
    // A leaf of unknown size claims the greatest long, so the sum is taken in doubles.
    return (long)
        Scala.toJava(plan.collectLeaves()).stream().mapToDouble(BloomFilters::estimatedRows).sum();
  }

  /**
   * Whether {@code plan} reads files whose rows cannot change while the statement runs. A catalog's
   * partitions can, since each scan lists them anew.
   */
  static boolean isScan(LogicalPlan plan) {
    return Plans.icebergScanOf(plan).isPresent()
        || (plan instanceof LogicalRelation table
            && table.relation() instanceof HadoopFsRelation files
            && files.fileFormat() instanceof ParquetFileFormat
            && !(files.location() instanceof CatalogFileIndex));
  }

  private static Optional<Attribute> definitionOf(Attribute column, List<NamedExpression> outputs) {
    return outputs.stream()
        .filter(output -> output.exprId().equals(column.exprId()))
        .map(output -> output instanceof Alias alias ? alias.child() : (Expression) output)
        .filter(Attribute.class::isInstance)
        .map(Attribute.class::cast)
        .findAny();
  }

  private static boolean isCheap(LogicalPlan plan, SparkStrategies planner) {
    boolean needsNoShuffle =
        plan instanceof Project
            || plan instanceof Filter
            || (plan instanceof Join join && new EquiJoin(join).isBroadcast(planner));
    return isScan(plan)
        || (needsNoShuffle
            && isRepeatable(plan)
            && plan.children().forall(child -> isCheap(child, planner)));
  }

  private static boolean isRepeatable(LogicalPlan plan) {
    return plan.expressions().forall(Plans::isRepeatable);
  }

  /** Leaving out the last conditions of the topmost filter only lets more keys through. */
  private static LogicalPlan withRepeatableConditions(LogicalPlan plan) {
    if (!(plan instanceof Filter filter) || isRepeatable(filter)) {
      return plan;
    }
    return ExprTranslator.operands(filter.condition(), And.class).stream()
        .takeWhile(Plans::isRepeatable)
        .reduce(And::new)
        .<LogicalPlan>map(condition -> new Filter(condition, filter.child()))
        .orElse(filter.child());
  }

  /** A bloom filter does not count, since its own source is likely to filter the target already. */
  static long conditionsIn(LogicalPlan plan) {
    List<Expression> own =
        plan instanceof Filter filter
            ? ExprTranslator.operands(filter.condition(), And.class)
            : List.of();
    return own.stream()
            .filter(test -> !(test instanceof IsNotNull || test instanceof BloomFilterMightContain))
            .count()
        + Scala.toJava(plan.children()).stream().mapToLong(KeySource::conditionsIn).sum();
  }
}
