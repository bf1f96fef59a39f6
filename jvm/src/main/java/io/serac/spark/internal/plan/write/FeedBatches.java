package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.config.Comet;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.plan.operator.BatchConsumer;
import io.serac.spark.internal.plan.operator.LogicalOperator;
import io.serac.spark.internal.plan.operator.Operator;
import io.serac.spark.internal.plan.operator.PhysicalOperator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.LogicalRelation;

/**
 * An operator that asks for a write's input in batches. It changes no row. Once the work below it
 * has been planned, {@link FeedBatchesRule} replaces it with a {@link HandOffBatches}, or drops it.
 *
 * @param written for each column of a data file, its index in the input
 */
public record FeedBatches(List<Integer> written) implements Operator {

  /**
   * Puts the operator above {@code query}, if that is one scan with filters and projections. Comet
   * may compute any query in batches. Adaptive execution keeps a user's repartitioning only at the
   * top of a plan, though.
   */
  static LogicalPlan ifPossible(LogicalPlan query, List<Integer> written, SparkSession session) {
    LogicalPlan scan = ScanChain.endOf(query);
    boolean mayGiveBatches =
        scan instanceof LogicalRelation
            || Plans.icebergScanOf(scan).isPresent()
            || (Comet.takesBatches(session) && !(scan instanceof RepartitionOperation));
    return Setting.BATCH_WRITE.in(session) && !scan.isStreaming() && mayGiveBatches
        ? new LogicalOperator(new FeedBatches(written), query)
        : query;
  }

  static LogicalPlan ofAllColumns(LogicalPlan query, SparkSession session) {
    return ifPossible(query, allColumns(query), session);
  }

  /** Asks for all columns of a query that is yet to be optimized, so that its shape is unknown. */
  public static LogicalPlan ofAnalyzed(LogicalPlan query) {
    return new LogicalOperator(new FeedBatches(allColumns(query)), query);
  }

  static List<Integer> allColumns(LogicalPlan query) {
    return IntStream.range(0, query.output().size()).boxed().toList();
  }

  @Override
  public String name() {
    return "SeracWantBatches";
  }

  @Override
  public SparkPlan over(SparkPlan child) {
    return new Exec(this, child);
  }

  static final class Exec extends PhysicalOperator implements BatchConsumer {
    private static final long serialVersionUID = 1;

    final FeedBatches request;

    private Exec(FeedBatches request, SparkPlan child) {
      super(request, child);
      this.request = request;
    }
  }
}
