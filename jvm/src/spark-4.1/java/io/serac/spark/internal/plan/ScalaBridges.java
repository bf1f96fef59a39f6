package io.serac.spark.internal.plan;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.BlockingOperatorWithCodegen;
import org.apache.spark.sql.execution.SparkPlan;
import scala.Option;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** The overrides and constructors whose parameters differ between the Spark lines. */
final class ScalaBridges {
  private ScalaBridges() {}

  /** A subquery of one aggregate over all of {@code rows}. */
  static Expression subqueryOf(NamedExpression aggregate, LogicalPlan rows) {
    LogicalPlan total =
        new Aggregate(Plans.list(List.of()), Plans.list(List.of(aggregate)), rows, Option.empty());
    return new ScalarSubquery(
        total,
        Plans.list(List.of()),
        NamedExpression.newExprId(),
        Plans.list(List.of()),
        Option.empty(),
        Option.empty(),
        Option.empty());
  }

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
