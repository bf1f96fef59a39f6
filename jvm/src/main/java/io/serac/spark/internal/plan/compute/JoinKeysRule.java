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

  public JoinKeysRule(SparkSession session) {
    this.session = session;
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    SparkPlan rewritten = plan.mapChildren(this::apply);
    Optional<TargetKeys> target = TargetKeys.of(rewritten);
    if (target.isPresent()) {
      SparkPlan rows = rewritten.children().head();
      return isEnabled() ? withKeys(rows, target.get()) : rows;
    }
    return rewritten instanceof BroadcastHashJoinExec join
            && (join.joinType() instanceof InnerLike || join.joinType() instanceof LeftSemi$)
            && isEnabled()
            && !Comet.takesBatches(session)
        ? withKeys(join)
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

  @SuppressWarnings("ReferenceEquality")
  private SparkPlan withKeys(BroadcastHashJoinExec join) {
    boolean buildsLeft = join.buildSide() instanceof BuildLeft$;
    List<Expression> buildKeys = Scala.toJava(buildsLeft ? join.leftKeys() : join.rightKeys());
    List<Expression> probeKeys = Scala.toJava(buildsLeft ? join.rightKeys() : join.leftKeys());
    JoinKeySource source = new JoinKeySource();
    SparkPlan probe = probeSide(join);
    for (int index = 0; index < probeKeys.size(); index++) {
      DataType type = probeKeys.get(index).dataType();
      if (SparkValues.isNative(type) && type.equals(buildKeys.get(index).dataType())) {
        probe =
            addKey(
                    probe,
                    new JoinKey(probeKeys.get(index), type, source.valuesOf(buildKeys, index)))
                .orElse(probe);
      }
    }
    if (probe == probeSide(join)) {
      return join;
    }
    return withSides(join, probe, source.over(buildsLeft ? join.left() : join.right()));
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
    } else if (!Scala.toJava(plan.expressions()).stream().allMatch(Expression::deterministic)) {
      return Optional.empty();
    } else if (plan instanceof ProjectExec project) {
      return addKey(project.child(), key.on(Fragment.inline(key.column(), project)))
          .map(child -> plan.mapChildren(unused -> child));
    }
    Optional<Fragment> fragment = Fragment.of(plan);
    if (fragment.isPresent()) {
      return addKey(new FragmentPlanner(session, fragment.get()).filterOnly(), key);
    } else if (plan instanceof FilterExec filter) {
      return addKey(filter.child(), key).map(child -> plan.mapChildren(unused -> child));
    } else if (plan instanceof BroadcastHashJoinExec join) {
      SparkPlan build = join.buildSide() instanceof BuildLeft$ ? join.left() : join.right();
      return addKey(probeSide(join), key).map(probe -> withSides(join, probe, build));
    }
    return Optional.empty();
  }

  /** The column that {@code expression} is, or is a field of. */
  private static @Nullable Attribute rootOf(Expression expression) {
    if (expression instanceof GetStructField field) {
      return rootOf(field.child());
    }
    return expression instanceof Attribute column ? column : null;
  }

  private static SparkPlan probeSide(BroadcastHashJoinExec join) {
    return join.buildSide() instanceof BuildLeft$ ? join.right() : join.left();
  }

  private static SparkPlan withSides(BroadcastHashJoinExec join, SparkPlan probe, SparkPlan build) {
    boolean buildsLeft = join.buildSide() instanceof BuildLeft$;
    return join.withNewChildren(
        Scala.list(buildsLeft ? List.of(build, probe) : List.of(probe, build)));
  }
}
