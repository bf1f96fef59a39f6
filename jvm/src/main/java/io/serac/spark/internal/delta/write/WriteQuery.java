package io.serac.spark.internal.delta.write;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.plan.operator.LogicalOperator;
import io.serac.spark.internal.plan.operator.Operator;
import io.serac.spark.internal.plan.shuffle.SortBatches;
import io.serac.spark.internal.plan.write.FeedBatches;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Repartition;
import org.apache.spark.sql.delta.DeltaOptions;
import org.apache.spark.sql.delta.files.TransactionalWrite$;
import org.apache.spark.sql.delta.perf.DeltaOptimizedWriterExec;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;

/** Brings the rows of a write into the columns, the tasks and the order that its writer needs. */
final class WriteQuery {
  private final LogicalPlan plan;
  private final boolean isClustered;

  WriteQuery(
      NativeTransaction transaction,
      WriteRequest request,
      QueryExecution query,
      WriteColumns columns) {
    SparkSession session = request.rows().sparkSession();
    // A stream has planned its batch already, and takes its progress and its state from that plan.
    boolean isStream = WriteRequest.isStream(query);
    LogicalPlan input = isStream ? Plans.rowsOf(query) : query.analyzed();
    LogicalPlan rows =
        new Project(Scala.list(writtenValues(input, columns)), unlikeAnyCached(input));
    if (!request.isOptimize() && optimizesWrite(transaction, request)) {
      rows = new LogicalOperator(new OptimizedWrite(transaction), rows);
    } else if (!isStream && Setting.BATCH_WRITE.in(session)) {
      boolean readsCache = query.withCachedData().exists(InMemoryRelation.class::isInstance);
      rows = readsCache ? FeedBatches.ofAnalyzed(rows) : inBatches(rows);
    }
    // Without a sort, each partition keeps a file open, which is right for few of them.
    this.isClustered =
        !request.isOptimize() && transaction.metadata().partitionColumns().nonEmpty();
    this.plan =
        isClustered
            ? new LogicalOperator(
                SortBatches.byLastColumns(
                    Scala.toJava(rows.output()), columns.data().size(), session),
                rows)
            : rows;
  }

  /** Whether the rows of each partition come together. */
  boolean isClustered() {
    return isClustered;
  }

  /** The writer's columns, under their logical names. */
  List<Attribute> output() {
    return Scala.toJava(plan.output());
  }

  LogicalPlan under(Operator writer) {
    return new LogicalOperator(writer, plan);
  }

  /** An empty string in a partition column is stored as null. */
  private static List<NamedExpression> writtenValues(LogicalPlan input, WriteColumns columns) {
    List<Attribute> values = Scala.toJava(input.output());
    List<NamedExpression> written = new ArrayList<>();
    for (Attribute column : columns.written()) {
      Attribute value = values.get(columns.all().indexOf(column));
      if (columns.partition().contains(column) && value.dataType() instanceof StringType) {
        Expression isEmpty =
            new EqualTo(value, new Literal(UTF8String.EMPTY_UTF8, value.dataType()));
        Expression stored = new If(isEmpty, new Literal(null, value.dataType()), value);
        written.add(Plans.alias(stored, Plans.newColumn(value.name(), value.dataType())));
      } else {
        written.add(value);
      }
    }
    return written;
  }

  /**
   * Keeps the nodes that are put above {@code plan} from matching a cached query, which could be
   * stale, and which Delta's own write would not read. The optimizer removes the extra column.
   */
  private static LogicalPlan unlikeAnyCached(LogicalPlan plan) {
    List<NamedExpression> columns = new ArrayList<>(Scala.toJava(plan.output()));
    Attribute unique = Plans.newColumn("unique", DataTypes.LongType);
    columns.add(Plans.alias(new Literal(unique.exprId().id(), DataTypes.LongType), unique));
    return new Project(
        Scala.list(Scala.toJava(plan.output())), new Project(Scala.list(columns), plan));
  }

  /** A compaction joins its partitions into one task, which passes hand-offs on as they are. */
  private static LogicalPlan inBatches(LogicalPlan rows) {
    LogicalPlan source = rows;
    while (source instanceof Project project && project.deterministic()) {
      source = project.child();
    }
    return source instanceof Repartition coalesce && !coalesce.shuffle()
        ? new Repartition(
            coalesce.numPartitions(),
            false,
            FeedBatches.ofAnalyzed(
                Plans.replace(rows, coalesce, unlikeAnyCached(coalesce.child()))))
        : FeedBatches.ofAnalyzed(rows);
  }

  private static boolean optimizesWrite(NativeTransaction transaction, WriteRequest request) {
    Option<Object> asked = request.options().flatMap(DeltaOptions::optimizeWrite);
    return asked.isDefined()
        ? (Boolean) asked.get()
        : TransactionalWrite$.MODULE$.shouldOptimizeWrite(
            transaction.metadata(), request.rows().sparkSession().sessionState().conf());
  }

  /** Delta's own shuffle into files of a good size. */
  private static final class OptimizedWrite implements Operator {
    private static final long serialVersionUID = 1;

    private final transient NativeTransaction transaction;

    OptimizedWrite(NativeTransaction transaction) {
      this.transaction = transaction;
    }

    @Override
    public String name() {
      return "DeltaOptimizedWriter";
    }

    @Override
    public SparkPlan over(SparkPlan child) {
      return new DeltaOptimizedWriterExec(
          child, transaction.metadata().partitionColumns(), transaction.deltaLog());
    }
  }
}
