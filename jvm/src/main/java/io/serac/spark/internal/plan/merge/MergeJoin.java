package io.serac.spark.internal.plan.merge;

import io.serac.spark.internal.catalyst.BloomFilters;
import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.catalyst.SparkLine;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.expression.ExprTranslator;
import io.serac.spark.internal.plan.operator.LogicalOperator;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys;
import org.apache.spark.sql.catalyst.plans.logical.CollectMetrics;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.types.DataTypes;

/** The join of a MERGE's target to its source, if the source's keys can filter the target. */
final class MergeJoin {
  /** Shuffling a target of few rows and fewer bytes takes less time than the filter's own jobs. */
  private static final long MIN_TARGET_BYTES = 32L << 20;

  private final MergeRows merge;
  private final Join join;
  private final List<Expression> targetKeys;
  private final StoredSource source;

  /** The subquery whose value is the struct of the {@link SourceKeys}. */
  private final Expression sourceKeys;

  /** Throws {@link UnsupportedException} if a filter is not safe, or would not pay. */
  MergeJoin(MergeRows merge, SparkSession session) {
    Settings.requireSwitch(session, Setting.MERGE_FILTER);
    this.merge = merge;
    this.join = joinIn(merge.child());
    var parts = ExtractEquiJoinKeys.unapply(join);
    if (parts.isEmpty()) {
      throw new UnsupportedException("the MERGE compares no keys for equality");
    }
    this.targetKeys = Scala.toJava(parts.get()._2());
    List<Expression> keys = Scala.toJava(parts.get()._3());
    requireHashable(targetKeys, keys);
    requireGain(join, Setting.RUNTIME_FILTER_MIN_ROWS.in(session));

    this.source = new StoredSource(Plans.bind(keys, Scala.toJava(join.right().output())));
    Attribute struct = Plans.newColumn("keys", SourceKeys.structType(keys));
    this.sourceKeys =
        SparkLine.subqueryOf(
            new LogicalOperator(new SourceNodes.Keys(source, struct), join.right()));
  }

  private static Join joinIn(LogicalPlan plan) {
    if (plan instanceof Project project) {
      return joinIn(project.child());
    } else if (plan instanceof Join found) {
      return found;
    }
    throw new UnsupportedException("Spark has removed the MERGE's join");
  }

  private static void requireHashable(List<Expression> targetKeys, List<Expression> sourceKeys) {
    for (int index = 0; index < targetKeys.size(); index++) {
      Expression target = targetKeys.get(index);
      Expression source = sourceKeys.get(index);
      if (!BloomFilters.equalKeysHashEqually(target, source)) {
        throw new UnsupportedException("a key of the MERGE is " + target.dataType().simpleString());
      } else if (!Plans.isRepeatable(target) || !Plans.isRepeatable(source)) {
        throw new UnsupportedException("a key of the MERGE may differ each time it is computed");
      }
    }
  }

  /** Whether a filter on the scan {@code target} can pay. */
  static boolean isLarge(LogicalPlan target, long minRows) {
    return BloomFilters.estimatedRows(target) >= minRows
        || target.stats().sizeInBytes().toDouble() >= MIN_TARGET_BYTES;
  }

  private static void requireGain(Join join, long minRows) {
    if (!isLarge(join.left().collectLeaves().head(), minRows)) {
      throw new UnsupportedException("the target is too small for a filter");
    } else if (knownRows(join.right()) > SourceKeys.MAX_HASHED_ROWS) {
      throw new UnsupportedException("the source is too large for a filter");
    } else if (isGroupedByPartition(join.left()) && isGroupedByPartition(join.right())) {
      throw new UnsupportedException("the MERGE may be joined without a shuffle");
    } else if (join.right().exists(CollectMetrics.class::isInstance)) {
      throw new UnsupportedException("the source is observed");
    }
  }

  /**
   * The rows of a source that is a whole table with a count, or else zero. Spark's other estimates
   * are often a thousand times too high, so such a source is counted when it has been stored.
   */
  private static double knownRows(LogicalPlan source) {
    if (source instanceof Project project) {
      return knownRows(project.child());
    }
    var count = source.stats().rowCount();
    return source.children().isEmpty() && count.isDefined() ? count.get().toDouble() : 0;
  }

  /** Storing the source would keep Spark from joining two scans that are grouped by partition. */
  private static boolean isGroupedByPartition(LogicalPlan side) {
    return side.exists(
        node ->
            node instanceof DataSourceV2ScanRelation scan
                && scan.keyGroupedPartitioning().isDefined());
  }

  Join join() {
    return join;
  }

  List<Expression> targetKeys() {
    return targetKeys;
  }

  /** See {@link SourceKeys#mayMatch}. The {@code keys} are those of any scan of the target. */
  Expression mayMatch(List<Expression> keys) {
    return SourceKeys.mayMatch(keys, sourceKeys);
  }

  /** As {@link #mayMatch}, but like stock's join it computes no key if the source is empty. */
  Expression mayMatchComputedKeys() {
    Expression never = new Literal(false, DataTypes.BooleanType);
    return new If(SourceKeys.areMissing(sourceKeys), never, mayMatch(targetKeys));
  }

  TargetKeys marker() {
    return new TargetKeys(source, targetKeys);
  }

  /** Whether no key of the target can raise an error, so that it may be computed on any row. */
  boolean hasPlainKeys() {
    return targetKeys.stream().allMatch(MergeJoin::isPlain);
  }

  static boolean isPlain(Expression key) {
    boolean neverFails =
        key instanceof Attribute
            || key instanceof Literal
            || key instanceof GetStructField
            || key instanceof IsNull
            || key instanceof Coalesce
            || (key instanceof Cast cast
                && Cast.canUpCast(cast.child().dataType(), cast.dataType()));
    return neverFails && key.children().forall(MergeJoin::isPlain);
  }

  /**
   * The target's rows before Spark has numbered and tagged them for the join. A filter must be put
   * here to run inside the scan.
   */
  LogicalPlan scannedTarget() {
    LogicalPlan rows = join.left();
    while ((rows instanceof Project || onlyDropsNulls(rows)) && hasKeys(rows.children().head())) {
      rows = rows.children().head();
    }
    return rows;
  }

  private boolean hasKeys(LogicalPlan rows) {
    return targetKeys.stream().allMatch(key -> key.references().subsetOf(rows.outputSet()));
  }

  private static boolean onlyDropsNulls(LogicalPlan node) {
    return node instanceof Filter filter
        && ExprTranslator.operands(filter.condition(), And.class).stream()
            .allMatch(test -> test instanceof IsNotNull value && isPlain(value.child()));
  }

  /** The MERGE of the stored source into a target in which one node is replaced. */
  LogicalPlan mergeWith(LogicalPlan targetNode, LogicalPlan replacement) {
    LogicalPlan target = Plans.replace(join.left(), targetNode, replacement);
    LogicalPlan stored = new LogicalOperator(new SourceNodes.Rows(source), join.right());
    return Plans.replace(merge, join, join.withNewChildren(Scala.list(List.of(target, stored))));
  }
}
