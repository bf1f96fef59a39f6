package io.serac.spark.internal.plan.compute;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Comet;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.expression.SparkValues;
import io.serac.spark.internal.plan.merge.TargetKeys;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.optimizer.BuildLeft$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.IntegralType;
import org.jspecify.annotations.Nullable;

/**
 * Gives the keys of each broadcast join to the scan that it probes with, if the join drops the rows
 * that have no match. The scan must be in the join's own stage. The scan of a MERGE's target gets
 * the keys of a small source likewise.
 */
public final class JoinKeysRule extends Rule<SparkPlan> {
  private final SparkSession session;
  private final ForeignPlans foreign;

  public JoinKeysRule(SparkSession session, ForeignPlans foreign) {
    this.session = session;
    this.foreign = foreign;
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    SparkPlan rewritten = plan.mapChildren(this::apply);
    Optional<TargetKeys> target = TargetKeys.of(rewritten);
    if (target.isPresent()) {
      SparkPlan rows = rewritten.children().head();
      return isEnabled() ? withKeys(rows, target.get()) : rows;
    }
    return foreign.asSparkNode(rewritten) instanceof BroadcastHashJoinExec join
            && (join.joinType() instanceof InnerLike || join.joinType() instanceof LeftSemi$)
            && isEnabled()
        ? withKeys(rewritten, join)
        : rewritten;
  }

  private boolean isEnabled() {
    return Settings.isEnabled(session, Setting.READ) && Setting.RUNTIME_FILTER.in(session);
  }

  private SparkPlan withKeys(SparkPlan target, TargetKeys merge) {
    SparkPlan rows = target;
    for (int index = 0; index < merge.keys().size(); index++) {
      Expression column = merge.keys().get(index);
      if (SparkValues.isNative(column.dataType())) {
        JoinKey key = new JoinKey(column, column.dataType(), valuesOf(merge, index));
        rows = addKey(rows, key).orElse(rows);
      }
    }
    return rows;
  }

  private static JoinKey.Values valuesOf(TargetKeys merge, int index) {
    return () -> merge.valuesOf(index).map(List::iterator);
  }

  /** {@code plan} is {@code join} itself, or a foreign node that does its work. */
  @SuppressWarnings("ReferenceEquality")
  private SparkPlan withKeys(SparkPlan plan, BroadcastHashJoinExec join) {
    boolean isForeign = plan != join;
    if (!isForeign && Comet.hidesBroadcastKeys(session)) {
      return plan;
    }
    boolean buildsLeft = buildsLeft(join);
    List<Expression> buildKeys = Scala.toJava(buildsLeft ? join.leftKeys() : join.rightKeys());
    List<Expression> probeKeys = Scala.toJava(buildsLeft ? join.rightKeys() : join.leftKeys());
    JoinKeySource source = new JoinKeySource();
    SparkPlan build = buildSide(plan, join);
    SparkPlan probe = probeSide(plan, join);
    for (int index = 0; index < probeKeys.size(); index++) {
      Expression column = probeKeys.get(index);
      DataType type = buildKeys.get(index).dataType();
      Optional<JoinKey.Values> values =
          isForeign
              ? foreign.keysOf(build, buildKeys.get(index))
              : Optional.of(source.valuesOf(buildKeys, index));
      if (values.isPresent() && SparkValues.isNative(type) && type.equals(column.dataType())) {
        probe = addKey(probe, new JoinKey(column, type, values.get())).orElse(probe);
      }
    }
    if (probe == probeSide(plan, join)) {
      return plan;
    }
    return withSides(plan, join, probe, isForeign ? build : source.over(build));
  }

  /**
   * Follows the key's column down {@code plan}, and returns empty if it leads to no native scan.
   */
  private Optional<SparkPlan> addKey(SparkPlan plan, JoinKey key) {
    if (key.column() instanceof Cast cast
        && cast.child().dataType() instanceof IntegralType
        && cast.dataType() instanceof IntegralType
        && Cast.canUpCast(cast.child().dataType(), cast.dataType())) {
      return addKey(plan, key.on(cast.child()));
    }
    Attribute root = rootOf(key.column());
    if (root == null || !plan.outputSet().contains(root)) {
      return Optional.empty();
    } else if (plan instanceof ComputeExec node) {
      return Optional.of(node)
          .filter(ComputeExec::onlyFilters)
          .map(found -> found.withJoinKey(key));
    }
    SparkPlan node = foreign.asSparkNode(plan);
    if (!Scala.toJava(node.expressions()).stream().allMatch(Expression::deterministic)) {
      return Optional.empty();
    } else if (node instanceof ProjectExec project) {
      return addKeyBelow(plan, key.on(Fragment.inline(key.column(), project)));
    }
    Optional<Fragment> fragment = Fragment.of(plan);
    if (fragment.isPresent()) {
      return addKey(new FragmentPlanner(session, fragment.get()).filterOnly(), key);
    } else if (node instanceof FilterExec) {
      return addKeyBelow(plan, key);
    } else if (node instanceof BroadcastHashJoinExec join) {
      return addKey(probeSide(plan, join), key)
          .map(probe -> withSides(plan, join, probe, buildSide(plan, join)));
    }
    return Optional.empty();
  }

  private Optional<SparkPlan> addKeyBelow(SparkPlan plan, JoinKey key) {
    return addKey(plan.children().head(), key).map(child -> plan.mapChildren(unused -> child));
  }

  /** The column that {@code expression} is, or is a field of. */
  private static @Nullable Attribute rootOf(Expression expression) {
    if (expression instanceof GetStructField field) {
      return rootOf(field.child());
    }
    return expression instanceof Attribute column ? column : null;
  }

  private static boolean buildsLeft(BroadcastHashJoinExec join) {
    return join.buildSide() instanceof BuildLeft$;
  }

  private static SparkPlan buildSide(SparkPlan plan, BroadcastHashJoinExec join) {
    return plan.children().apply(buildsLeft(join) ? 0 : 1);
  }

  private static SparkPlan probeSide(SparkPlan plan, BroadcastHashJoinExec join) {
    return plan.children().apply(buildsLeft(join) ? 1 : 0);
  }

  private static SparkPlan withSides(
      SparkPlan plan, BroadcastHashJoinExec join, SparkPlan probe, SparkPlan build) {
    return plan.withNewChildren(
        Scala.list(buildsLeft(join) ? List.of(build, probe) : List.of(probe, build)));
  }
}
