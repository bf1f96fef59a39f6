package io.serac.spark.internal.plan.comet;

import io.serac.spark.internal.metrics.ComputeMetrics;
import io.serac.spark.internal.metrics.Metric;
import io.serac.spark.internal.plan.operator.Operator;
import io.serac.spark.internal.plan.operator.PhysicalOperator;
import io.serac.spark.internal.shuffle.KeyedRows;
import java.util.stream.Stream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** An operator that turns Comet's batches into native ones for a writer, with no rows between. */
record FromComet(long memoryMax) implements Operator {
  @Override
  public String name() {
    return "SeracFromComet";
  }

  @Override
  public Stream<Metric> declaredMetrics() {
    return Stream.of(ComputeMetrics.ROWS_FROM_COMET);
  }

  @Override
  public SparkPlan over(SparkPlan child) {
    return new Exec(this, child);
  }

  private static final class Exec extends PhysicalOperator {
    private static final long serialVersionUID = 1;

    private final long memoryMax;

    Exec(FromComet operator, SparkPlan child) {
      super(operator, child);
      this.memoryMax = operator.memoryMax;
    }

    @Override
    public boolean supportsColumnar() {
      return true;
    }

    @Override
    public RDD<ColumnarBatch> doExecuteColumnar() {
      KeyedRows rows = ImportedBatches.rowsOf(child(), memoryMax);
      SQLMetric imported = ownMetrics().of(ComputeMetrics.ROWS_FROM_COMET);
      return child()
          .executeColumnar()
          .toJavaRDD()
          .<ColumnarBatch>mapPartitions(batches -> ImportedBatches.of(batches, rows, imported))
          .rdd();
    }
  }
}
