package io.serac.spark.internal.plan;

import io.serac.spark.internal.Scala;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.BlockingOperatorWithCodegen;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;
import scala.Function1;
import scala.Option;
import scala.collection.IndexedSeq;
import scala.collection.Iterator;
import scala.collection.Seq;
import scala.collection.immutable.Map;

/** The overrides and constructors whose parameters differ between the Spark lines. */
final class ScalaBridges {
  private ScalaBridges() {}

  /** A subquery of one aggregate over all of {@code rows}. */
  static Expression subqueryOf(NamedExpression aggregate, LogicalPlan rows) {
    LogicalPlan total = new Aggregate(Scala.list(List.of()), Scala.list(List.of(aggregate)), rows);
    return new ScalarSubquery(
        total,
        Scala.list(List.of()),
        NamedExpression.newExprId(),
        Scala.list(List.of()),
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

  abstract static class Format extends ParquetFileFormat {
    private static final long serialVersionUID = 1;

    abstract Function1<PartitionedFile, Iterator<InternalRow>> readers(NativeFormat.Read read);

    /** Any, since a split that is left to stock has vectors of another class. */
    @Override
    public Option<Seq<String>> vectorTypes(StructType data, StructType partitions, SQLConf conf) {
      return Option.empty();
    }

    @Override
    public Function1<PartitionedFile, Iterator<InternalRow>> buildReaderWithPartitionValues(
        SparkSession session,
        StructType data,
        StructType partitions,
        StructType wanted,
        Seq<Filter> filters,
        Map<String, String> options,
        Configuration hadoop) {
      return readers(
          new NativeFormat.Read(
              session, data, partitions, wanted, Scala.toJava(filters), options, hadoop));
    }
  }

  interface RowConsumer extends BlockingOperatorWithCodegen {
    String consumeRow(List<ExprCode> columns);

    @Override
    default String doConsume(CodegenContext context, Seq<ExprCode> columns, ExprCode row) {
      return consumeRow(Scala.toJava(columns));
    }
  }
}
