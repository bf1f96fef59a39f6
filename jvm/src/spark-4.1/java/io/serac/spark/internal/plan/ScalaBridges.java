package io.serac.spark.internal.plan;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.BlockingOperatorWithCodegen;
import org.apache.spark.sql.execution.SparkPlan;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** The overrides whose parameters are of another type in each Scala version. */
final class ScalaBridges {
  private ScalaBridges() {}

  abstract static class Logical extends LogicalPlan {
    abstract LogicalPlan withChild(LogicalPlan child);

    @Override
    public LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children) {
      return withChild(children.head());
    }
  }

  abstract static class Physical extends SparkPlan {
    private static final long serialVersionUID = 1;

    abstract SparkPlan withChild(SparkPlan child);

    @Override
    public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
      return withChild(children.head());
    }
  }

  interface RowConsumer extends BlockingOperatorWithCodegen {
    String consumeRow(List<ExprCode> columns);

    @Override
    default String doConsume(CodegenContext context, Seq<ExprCode> columns, ExprCode row) {
      return consumeRow(Plans.toJava(columns));
    }
  }
}
