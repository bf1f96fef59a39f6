package io.serac.spark.internal.plan.join;

import io.serac.spark.internal.catalyst.BloomFilters;
import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Comet;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.SparkStrategies;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;

/**
 * Keeps rows that a join will drop out of the shuffle below it, with a bloom filter of the keys on
 * the join's other side.
 *
 * <p>Spark does this only for a scan of over 10 GB whose other side is under 10 MB, because it must
 * read that side twice and probe row by row. Natively both cost a small part of a shuffle, so the
 * filter pays far sooner.
 */
public final class ShuffledJoinRule extends Rule<LogicalPlan> {
  /**
   * Filtering a small scan pays if that keeps the rows of a large one out of their join. Those rows
   * count for this much less, since the gain is less sure.
   */
  private static final int INDIRECT_DISCOUNT = 4;

  private static final ShuffledJoinRule INSTANCE = new ShuffledJoinRule();

  private ShuffledJoinRule() {}

  /**
   * Adds the rule to the session's extra optimizations. An extension's own rules all run before
   * Spark has planned the scans, when their sizes are not known.
   */
  public static void addTo(SparkSession session) {
    ExperimentalMethods extras = session.experimental();
    if (!extras.extraOptimizations().contains(INSTANCE)) {
      List<Rule<LogicalPlan>> rules = Scala.toJava(extras.extraOptimizations());
      rules.add(INSTANCE);
      extras.extraOptimizations_$eq(Scala.list(rules));
    }
  }

  @Override
  public LogicalPlan apply(LogicalPlan query) {
    boolean applies =
        query.containsPattern(TreePattern.JOIN())
            && !query.isStreaming()
            && !(query instanceof Subquery subquery && subquery.correlated())
            && !query.exists(
                node -> node instanceof RowLevelWrite || Plans.isDeltaCommandScan(node))
            && Settings.isEnabled(session(), Setting.READ)
            && Setting.RUNTIME_FILTER.in(session())
            && Setting.FILTER.in(session())
            && query.conf().runtimeFilterBloomFilterEnabled()
            && Settings.of(session()).allowsAllTables();
    return applies ? rewrite(query) : query;
  }

  private LogicalPlan rewrite(LogicalPlan plan) {
    LogicalPlan rewritten = plan.mapChildren(this::rewrite);
    if (!(rewritten instanceof Join found)) {
      return rewritten;
    }
    EquiJoin original = new EquiJoin(found);
    EquiJoin join = original;
    for (Attribute key : Scala.toJava(found.references().toSeq())) {
      int side = original.sideOf(key);
      for (Attribute partner :
          original.dropsUnmatched(side) ? original.partnersOf(key) : List.<Attribute>of()) {
        List<KeySource> sources = KeySource.of(original.side(1 - side), partner, planner());
        if (!sources.isEmpty()) {
          join =
              join.withSide(
                  side,
                  filter(
                      join.side(side),
                      key,
                      new Route(sources, !original.isBroadcast(planner()), 0)));
        }
      }
    }
    return join.join();
  }

  /**
   * What is known on the way from a join down to a scan.
   *
   * @param sources each has all keys of the join's other side
   * @param isShuffled whether rows are shuffled on their way up from here to the join
   * @param joinedRows the rows that are read for the nearest join in between, or zero for none
   */
  private record Route(List<KeySource> sources, boolean isShuffled, long joinedRows) {}

  /**
   * Filters the scans from which {@code plan} gets {@code key}. The join above drops all rows whose
   * key is not in a source, so it does not matter what {@code plan} would make of those.
   */
  private LogicalPlan filter(LogicalPlan plan, Attribute key, Route route) {
    if (plan instanceof Join found) {
      EquiJoin join = new EquiJoin(found);
      int side = join.sideOf(key);
      if (!join.shrinksWith(side) || thinsEnoughForComet(join, side)) {
        return plan;
      }
      // Dynamic partition pruning needs its join's small side to stay as it is, to reuse it.
      boolean prunes = plan.containsPattern(TreePattern.DYNAMIC_PRUNING_SUBQUERY());
      Route below =
          new Route(
              route.sources,
              route.isShuffled || !join.isBroadcast(planner()),
              prunes ? 0 : KeySource.scannedRows(plan));
      // Rows of the other side matter only to the rows that they match, which have the same key.
      for (Attribute partner :
          join.shrinksWith(1 - side) ? join.partnersOf(key) : List.<Attribute>of()) {
        join = join.withSide(1 - side, filter(join.side(1 - side), partner, below));
      }
      return join.withSide(side, filter(join.side(side), key, below)).join();
    }
    LogicalPlan scan = plan instanceof Filter existing ? existing.child() : plan;
    if (KeySource.isScan(scan)) {
      return route.isShuffled || Comet.hidesBroadcastKeys(session())
          ? withBloomFilter(plan, scan, key, route)
          : plan;
    }
    Route below =
        new Route(route.sources, route.isShuffled || plan instanceof Aggregate, route.joinedRows);
    return KeySource.inputColumn(plan, key)
        .map(input -> plan.mapChildren(child -> filter(child, input, below)))
        .orElse(plan);
  }

  /**
   * Whether {@code side} meets a filtered broadcast in {@code join}. Comet shuffles the few rows
   * that such a join leaves in less time than the job that builds a bloom filter takes.
   */
  private static boolean thinsEnoughForComet(EquiJoin join, int side) {
    LogicalPlan other = join.side(1 - side);
    return Comet.takesBatches(session())
        && join.dropsUnmatched(side)
        && planner().JoinSelection().canBroadcastBySize(other, other.conf())
        && KeySource.scannedRows(other) < KeySource.scannedRows(join.side(side))
        && KeySource.conditionsIn(other) > 0;
  }

  /** {@code plan} is {@code scan}, or a filter directly above it. */
  private LogicalPlan withBloomFilter(
      LogicalPlan plan, LogicalPlan scan, Attribute key, Route route) {
    long rows = BloomFilters.estimatedRows(scan);
    Optional<KeySource> source =
        route.sources.stream().filter(found -> found.paysFor(rows)).findFirst();
    Expression hash = hashOf(key);
    boolean hasFilter =
        plan.expressions()
            .exists(
                condition ->
                    condition.exists(
                        part ->
                            part instanceof BloomFilterMightContain test
                                && test.valueExpression().semanticEquals(hash)));
    if (source.isEmpty()
        || hasFilter
        || Math.max(rows, route.joinedRows / INDIRECT_DISCOUNT)
            < Setting.RUNTIME_FILTER_MIN_ROWS.in(session())
        || !plan.expressions().forall(Expression::deterministic)
        || (isPlainParquet(scan) && !Setting.PARQUET.in(session()))) {
      return plan;
    }
    Expression keys =
        BloomFilters.subquery(
            "seracJoinKeys",
            hashOf(source.get().key()),
            source.get().plan(),
            source.get().expectedKeys(rows));
    Expression mayMatch = new BloomFilterMightContain(keys, hash);
    return new Filter(
        plan instanceof Filter existing ? new And(existing.condition(), mayMatch) : mayMatch, scan);
  }

  private static Expression hashOf(Attribute key) {
    return new XxHash64(Scala.list(List.of(key)));
  }

  private static boolean isPlainParquet(LogicalPlan scan) {
    return scan instanceof LogicalRelation table
        && table.relation() instanceof HadoopFsRelation files
        && files.fileFormat().getClass() == ParquetFileFormat.class;
  }

  /** A cloned session inherits the rule, so the rule keeps no session of its own. */
  private static SparkSession session() {
    return SparkSession.active();
  }

  private static SparkStrategies planner() {
    return session().sessionState().planner();
  }
}
