package io.serac.spark.internal.plan.comet;

import io.serac.spark.internal.catalyst.ColumnSelection;
import io.serac.spark.internal.metrics.ComputeMetrics;
import io.serac.spark.internal.metrics.Metric;
import io.serac.spark.internal.plan.operator.Operator;
import io.serac.spark.internal.plan.operator.PhysicalOperator;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;
import org.apache.comet.rules.CometContribScanMarker;
import org.apache.comet.serde.CometOperatorSerde;
import org.apache.comet.shaded.arrow.memory.BufferAllocator;
import org.apache.comet.shaded.arrow.vector.ipc.ArrowReader;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.comet.CometScanWrapper$;
import org.apache.spark.sql.comet.execution.arrow.CometNativeArrowSource;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Function1;
import scala.Function2;
import scala.collection.Iterator;
import scala.reflect.ClassTag;

/** An operator above a native scan that Comet's operators take as their input. */
record ToComet(ColumnSelection columns) implements Operator {
  @Override
  public String name() {
    return "SeracToComet";
  }

  @Override
  public List<Attribute> output(List<Attribute> input) {
    return columns.pick(input);
  }

  @Override
  public Stream<Metric> declaredMetrics() {
    return Stream.of(ComputeMetrics.ROWS_TO_COMET);
  }

  @Override
  public SparkPlan over(SparkPlan child) {
    return new Exec(this, child);
  }

  /** Comet's planner knows the first interface, and its executor the second. */
  static final class Exec extends PhysicalOperator
      implements CometContribScanMarker, CometNativeArrowSource {
    private static final long serialVersionUID = 1;

    private final ColumnSelection columns;

    Exec(ToComet operator, SparkPlan child) {
      super(operator, child);
      this.columns = operator.columns;
    }

    @Override
    public CometOperatorSerde<? extends SparkPlan> scanHandler() {
      return CometScanWrapper$.MODULE$;
    }

    @Override
    public <T> RDD<T> mapToReaders(
        Function2<String, Function1<BufferAllocator, ArrowReader>, Iterator<T>> consume,
        ClassTag<T> type) {
      return child()
          .executeColumnar()
          .mapPartitions(
              new Task<>(columns, schema(), ownMetrics().of(ComputeMetrics.ROWS_TO_COMET), consume),
              true,
              type);
    }

    @Override
    public RDD<ColumnarBatch> doExecuteColumnar() {
      return CometNativeArrowSource.super.doExecuteColumnar();
    }

    /** Comet's shuffle of rows may take this node's place without a conversion above it. */
    @Override
    public RDD<InternalRow> doExecute() {
      return new ColumnarToRowExec(this).execute();
    }

    @Override
    public boolean supportsColumnar() {
      return true;
    }

    @Override
    public Partitioning outputPartitioning() {
      return child().outputPartitioning();
    }

    @Override
    public scala.collection.immutable.List<SortOrder> outputOrdering() {
      return child().outputOrdering().toList();
    }
  }

  private record Task<T>(
      ColumnSelection columns,
      StructType schema,
      SQLMetric shared,
      Function2<String, Function1<BufferAllocator, ArrowReader>, Iterator<T>> consume)
      implements Function1<Iterator<ColumnarBatch>, Iterator<T>>, Serializable {
    @Override
    public Iterator<T> apply(Iterator<ColumnarBatch> batches) {
      return consume.apply(
          "SeracToComet",
          allocator -> new BatchReader(allocator, batches, columns, schema, shared));
    }
  }
}
