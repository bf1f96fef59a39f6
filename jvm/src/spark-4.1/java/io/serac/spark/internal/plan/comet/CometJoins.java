package io.serac.spark.internal.plan.comet;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.plan.compute.ForeignPlans;
import io.serac.spark.internal.plan.compute.JoinKey;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.comet.CometBroadcastExchangeExec;
import org.apache.spark.sql.comet.CometBroadcastValue;
import org.apache.spark.sql.comet.CometNativeExec;
import org.apache.spark.sql.comet.util.Utils$;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec;
import org.apache.spark.util.io.ChunkedByteBuffer;
import org.jspecify.annotations.Nullable;

/** Shows the broadcast joins that Comet has taken over, so that their keys can filter a scan. */
final class CometJoins implements ForeignPlans {
  @Override
  public SparkPlan asSparkNode(SparkPlan plan) {
    if (plan instanceof ToComet.Exec) {
      List<NamedExpression> columns = List.copyOf(Scala.toJava(plan.output()));
      return new ProjectExec(Scala.list(columns), plan.children().head());
    }
    return plan instanceof CometNativeExec converted ? converted.originalPlan() : plan;
  }

  /**
   * Only a finished stage of adaptive execution will do. Any other broadcast may yet be replaced by
   * a copy, and would then run twice.
   */
  @Override
  public Optional<JoinKey.Values> keysOf(SparkPlan broadcast, Expression key) {
    boolean cannotFail =
        key instanceof Attribute
            || (key instanceof Cast cast
                && cast.child() instanceof Attribute column
                && Cast.canUpCast(column.dataType(), cast.dataType()));
    return cannotFail
            && broadcast instanceof BroadcastQueryStageExec stage
            && stage.broadcast() instanceof CometBroadcastExchangeExec
            && stage.isMaterialized()
            && stage
                .getRuntimeStatistics()
                .rowCount()
                .exists(rows -> rows.toLong() <= JoinKey.MAX_INTEGER_KEYS)
        ? Optional.of(
            new Keys(stage, Plans.bind(List.of(key), Scala.toJava(stage.output())).get(0)))
        : Optional.empty();
  }

  /** The keys in Comet's broadcast, which holds its batches as Arrow IPC streams. */
  private static final class Keys implements JoinKey.Values {
    private static final long serialVersionUID = 1;

    private final transient SparkPlan broadcast;
    private final Expression key;

    Keys(SparkPlan broadcast, Expression key) {
      this.broadcast = broadcast;
      this.key = key;
    }

    /** Reads to the end of each stream, since only that frees its vectors. */
    @Override
    public Optional<Iterator<@Nullable Object>> get() {
      List<@Nullable Object> keys = new ArrayList<>();
      for (ChunkedByteBuffer stream :
          broadcast.<CometBroadcastValue>executeBroadcast().value().chunks()) {
        for (var batches = Utils$.MODULE$.decodeBatches(stream, "SeracJoinKeys");
            batches.hasNext(); ) {
          batches
              .next()
              .rowIterator()
              .forEachRemaining(row -> keys.add(InternalRow.copyValue(key.eval(row))));
        }
      }
      return Optional.of(keys.iterator());
    }
  }
}
