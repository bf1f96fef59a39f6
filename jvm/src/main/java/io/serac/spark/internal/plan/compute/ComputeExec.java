package io.serac.spark.internal.plan.compute;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.catalyst.ScalaBridges;
import io.serac.spark.internal.compute.TaskWork;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.fallback.Report;
import io.serac.spark.internal.metrics.ComputeMetrics;
import io.serac.spark.internal.metrics.NodeMetrics;
import io.serac.spark.internal.plan.files.ScanReport;
import io.serac.spark.internal.plan.scan.NativeScan;
import io.serac.spark.internal.spec.Expr;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanExecBase;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.collection.Seq;
import scala.reflect.ClassTag$;

/**
 * The plan node that does {@link Work} on the batches of the native scan below it.
 *
 * <p>Its expressions are members of the node, as a Scala node's are. Spark therefore runs their
 * subqueries, and compares them when it looks for an exchange to reuse.
 */
public final class ComputeExec extends ScalaBridges.Physical {
  private static final long serialVersionUID = 1;

  private final Work work;
  private final Context context;
  private final SparkPlan child;
  private transient @Nullable NodeMetrics metrics;

  /**
   * What does not change the node's rows, as far as its stage is concerned.
   *
   * @param partitioning that of the nodes which this one replaces
   * @param ordering the same for their order
   * @param leftToSpark for each kind of work above the scan that is not native, the reason
   * @param joinKeys the keys of joins in this stage, which drop only rows that the joins would
   */
  record Context(
      Partitioning partitioning,
      List<SortOrder> ordering,
      List<String> leftToSpark,
      List<JoinKey> joinKeys,
      Settings settings)
      implements Serializable {}

  ComputeExec(Work work, Context context, SparkPlan child) {
    this.work = work;
    this.context = context;
    this.child = child;
  }

  /**
   * Whether the batches of {@code plan} arrive as {@code NativeBatch}es. A file scan that returns
   * {@code _metadata} does not qualify, since Spark rewraps each batch to add that column.
   */
  public static boolean givesNativeBatches(SparkPlan plan) {
    if (plan instanceof ComputeExec) {
      return true;
    }
    return plan instanceof DataSourceV2ScanExecBase scan
        ? scan.scan() instanceof NativeScan
        : ScanReport.scanBelow(plan)
            .filter(files -> files.fileConstantMetadataColumns().isEmpty())
            .isPresent();
  }

  /** The entries of the report for the work above a scan of {@code table}. */
  public List<Report.Entry> reportEntries(String table) {
    String operation = "work above a scan";
    List<Report.Entry> entries = new ArrayList<>();
    if (work.computes() || work.shape().limit() > 0) {
      entries.add(new Report.Entry(table, operation, null));
    }
    context.leftToSpark.forEach(reason -> entries.add(new Report.Entry(table, operation, reason)));
    return entries;
  }

  /** Whether the node's rows are the buffers of a partial aggregate. */
  public boolean aggregates() {
    return work.shape().aggregate() != null;
  }

  /** Whether the node returns some of the scan's rows as they are, and no others are wanted. */
  boolean onlyFilters() {
    return work.keepsColumns() && work.shape().limit() == 0;
  }

  SparkPlan withJoinKey(JoinKey key) {
    List<JoinKey> keys = Stream.concat(context.joinKeys.stream(), Stream.of(key)).toList();
    Context more =
        new Context(
            context.partitioning, context.ordering, context.leftToSpark, keys, context.settings);
    return Plans.tagged(new ComputeExec(work, more, child), this);
  }

  @Override
  public RDD<ColumnarBatch> doExecuteColumnar() {
    List<Attribute> columns = Scala.toJava(child.output());
    SQLMetric keyCount = ownMetrics().of(ComputeMetrics.JOIN_KEYS);
    List<Expr> keyHints =
        context.joinKeys.stream().flatMap(key -> key.toHint(columns, keyCount).stream()).toList();
    SQLMetrics.postDriverMetricUpdates(
        sparkContext(),
        sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY()),
        Scala.list(List.of(keyCount)));
    TaskWork task =
        new WorkTranslator(work, columns).forTasks(keyHints, context.settings, ownMetrics());
    return child
        .executeColumnar()
        .mapPartitions(task, true, ClassTag$.MODULE$.apply(ColumnarBatch.class));
  }

  /** Another plugin's rules can leave this node without Spark's conversion to rows above it. */
  @Override
  public RDD<InternalRow> doExecute() {
    return new ColumnarToRowExec(this).execute();
  }

  @Override
  public boolean supportsColumnar() {
    return true;
  }

  private synchronized NodeMetrics ownMetrics() {
    if (metrics == null) {
      metrics = new NodeMetrics(sparkContext(), ComputeMetrics.declared());
    }
    return metrics;
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return Scala.map(ownMetrics().byName());
  }

  @Override
  public String nodeName() {
    return "SeracCompute";
  }

  @Override
  public String argString(int maxFields) {
    List<String> parts = work.describe();
    if (!context.joinKeys.isEmpty()) {
      parts.add("joinKeys=" + context.joinKeys.stream().map(JoinKey::column).toList());
    }
    context.leftToSpark.forEach(reason -> parts.add("[LeftToSpark: " + reason + "]"));
    return String.join(", ", parts);
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return Scala.list(work.output());
  }

  @Override
  public AttributeSet producedAttributes() {
    return outputSet().filter(column -> !child.outputSet().contains(column));
  }

  @Override
  public Partitioning outputPartitioning() {
    return context.partitioning;
  }

  @Override
  public scala.collection.immutable.List<SortOrder> outputOrdering() {
    return Scala.list(context.ordering);
  }

  @Override
  public scala.collection.immutable.List<SparkPlan> children() {
    return Scala.list(List.of(child));
  }

  @Override
  protected SparkPlan withChild(SparkPlan other) {
    return new ComputeExec(work, context, other);
  }

  @Override
  public int productArity() {
    return work.members().size() + 1;
  }

  @Override
  public Object productElement(int index) {
    return index < work.members().size() ? Scala.list(work.members().get(index)) : child;
  }

  @Override
  @SuppressWarnings("unchecked")
  public SparkPlan makeCopy(Object[] members) {
    int last = members.length - 1;
    List<List<Expression>> lists =
        Arrays.stream(members, 0, last).map(list -> Scala.toJava((Seq<Expression>) list)).toList();
    return Plans.tagged(
        new ComputeExec(work.withMembers(lists), context, (SparkPlan) members[last]), this);
  }

  @Override
  public SparkPlan clone() {
    return Plans.tagged(withChild(child.clone()), this);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof ComputeExec;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof ComputeExec that
        && work.equals(that.work)
        && context.joinKeys.size() == that.context.joinKeys.size()
        && child.equals(that.child);
  }

  @Override
  public int hashCode() {
    return Objects.hash(work, child);
  }
}
