package io.serac.spark.internal.plan.compute;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Comet;
import io.serac.spark.internal.plan.files.ScanReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.aggregate.Partial$;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.apache.spark.sql.execution.aggregate.ObjectHashAggregateExec;
import org.apache.spark.sql.execution.aggregate.SortAggregateExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** Finds each scan in a physical plan, and moves the work above it into a {@link ComputeExec}. */
public final class ComputeRule extends Rule<SparkPlan> {
  private final SparkSession session;

  public ComputeRule(SparkSession session) {
    this.session = session;
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    return rewrite(plan, null, false);
  }

  private SparkPlan rewrite(SparkPlan plan, @Nullable SparkPlan parent, boolean feedsJoin) {
    Optional<Fragment> fragment = Fragment.of(plan);
    if (fragment.isPresent()) {
      return new FragmentPlanner(session, fragment.get()).below(parent);
    } else if (plan instanceof ComputeExec || ScanReport.isReportNode(plan)) {
      return plan;
    }
    Optional<Fragment> input = inputOfPartialAggregate(plan, parent).flatMap(Fragment::of);
    if (input.isEmpty() || (feedsJoin && isBetterOnComet((BaseAggregateExec) plan))) {
      return plan.mapChildren(
          child -> rewrite(child, plan, feedsJoin || plan instanceof BaseJoinExec));
    }
    FragmentPlanner planner = new FragmentPlanner(session, input.get());
    return planner
        .replace((BaseAggregateExec) plan)
        .orElseGet(() -> withDescendant(plan, input.get().top(), planner));
  }

  /**
   * Groups that feed a join are usually many. Comet then gains more on their shuffle, final
   * aggregate and join than Serac would on the partial aggregate, whose buffers Comet may refuse.
   */
  private boolean isBetterOnComet(BaseAggregateExec aggregate) {
    return aggregate.groupingExpressions().nonEmpty() && Comet.takesBatches(session);
  }

  /** Rewrites only the fragment below an aggregate that stays in Spark. */
  @SuppressWarnings("ReferenceEquality")
  private static SparkPlan withDescendant(SparkPlan plan, SparkPlan top, FragmentPlanner planner) {
    return plan.mapChildren(
        child -> child == top ? planner.below(plan) : withDescendant(child, top, planner));
  }

  /** The rows that {@code plan} aggregates, if it is the first stage of an aggregate. */
  private static Optional<SparkPlan> inputOfPartialAggregate(
      SparkPlan plan, @Nullable SparkPlan parent) {
    if (!(plan instanceof BaseAggregateExec aggregate && isPartial(aggregate))) {
      return Optional.empty();
    }
    SparkPlan child = plan.children().head();
    if (plan instanceof HashAggregateExec || plan instanceof ObjectHashAggregateExec) {
      return Optional.of(child);
    }
    // Spark sorts to find the least or greatest string. The node above may count on that order,
    // unless it is a shuffle.
    return plan instanceof SortAggregateExec
            && (parent instanceof ShuffleExchangeExec || aggregate.groupingExpressions().isEmpty())
        ? Optional.of(child instanceof SortExec sort && !sort.global() ? sort.child() : child)
        : Optional.empty();
  }

  private static boolean isPartial(BaseAggregateExec aggregate) {
    List<Attribute> expected = new ArrayList<>();
    Scala.toJava(aggregate.groupingExpressions()).forEach(key -> expected.add(key.toAttribute()));
    for (var function : Scala.toJava(aggregate.aggregateExpressions())) {
      if (!(function.mode() instanceof Partial$) || function.isDistinct()) {
        return false;
      }
      expected.addAll(Scala.toJava(function.aggregateFunction().inputAggBufferAttributes()));
    }
    List<?> results = Scala.toJava(aggregate.resultExpressions());
    return aggregate.requiredChildDistributionExpressions().isEmpty()
        && results.stream().allMatch(Attribute.class::isInstance)
        && types(Scala.toJava(((SparkPlan) aggregate).output())).equals(types(expected));
  }

  private static List<DataType> types(List<Attribute> columns) {
    return columns.stream().map(Attribute::dataType).toList();
  }
}
