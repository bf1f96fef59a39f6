package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.catalyst.ScalaBridges;
import io.serac.spark.internal.metrics.WriteMetrics;
import io.serac.spark.internal.plan.operator.PhysicalOperator;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.execution.CodegenSupport;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;

/**
 * The physical node of {@link CollectPositions}. It takes the positions from a native scan's
 * batches if it can. Otherwise it runs inside its child's generated loop, so that no row is built
 * and no file path is copied for each deleted row.
 */
final class CollectPositionsExec extends PhysicalOperator implements ScalaBridges.RowConsumer {
  private static final long serialVersionUID = 1;

  private final CollectPositions operator;
  private transient @Nullable CodegenSupport parent;
  private transient String collector = "";

  CollectPositionsExec(CollectPositions operator, SparkPlan child) {
    super(operator, child);
    this.operator = operator;
  }

  private PositionCollector.Factory collectors() {
    return new PositionCollector.Factory(
        operator, 0, child().schema(), ownMetrics().of(WriteMetrics.MASKED_POSITIONS));
  }

  @Override
  public RDD<InternalRow> doExecute() {
    PositionCollector.Factory collectors = collectors();
    return child()
        .execute()
        .toJavaRDD()
        .mapPartitions(rows -> collectors.create().collect(rows))
        .rdd();
  }

  @Override
  public boolean supportCodegen() {
    return !(child() instanceof HandOffBatches.Exec);
  }

  @Override
  public scala.collection.immutable.List<RDD<InternalRow>> inputRDDs() {
    return Scala.list(Scala.toJava(((CodegenSupport) child()).inputRDDs()));
  }

  @Override
  public String doProduce(CodegenContext context) {
    String factoryType = PositionCollector.Factory.class.getCanonicalName();
    String factory = context.addReferenceObj("collectors", collectors(), factoryType);
    collector = state(context, PositionCollector.class.getName(), "collector");
    String bitmaps = state(context, "java.util.Iterator", "bitmaps");
    String row = context.freshName("bitmapRow");
    String name = context.freshName("collectPositions");
    String loop = ((CodegenSupport) child()).produce(context, this);
    String collect =
        context.addNewFunction(
            name,
            "private void %s() throws java.io.IOException {\n%s\n}".formatted(name, loop),
            false);
    return """
    if (%1$s == null) {
      %2$s = %3$s.create();
      %4$s();
      %1$s = %2$s.finish();
    }
    while (%1$s.hasNext()) {
      InternalRow %5$s = (InternalRow) %1$s.next();
      %6$s
      if (shouldStop()) return;
    }
    """
        .formatted(bitmaps, collector, factory, collect, row, consume(context, null, row));
  }

  private static String state(CodegenContext context, String type, String name) {
    return context.addMutableState(type, name, variable -> "", true, true);
  }

  /**
   * Lists only the path and the position. The other columns are evaluated just for a file's first
   * row.
   */
  @Override
  public AttributeSet usedInputs() {
    List<Attribute> input = Scala.toJava(child().output());
    return AttributeSet.apply(
        Scala.<Expression>list(
            List.of(input.get(operator.file()), input.get(operator.position()))));
  }

  @Override
  public String consumeRow(List<ExprCode> columns) {
    List<String> values = new ArrayList<>();
    columns.forEach(
        column ->
            values.add("%s ? null : (Object) (%s)".formatted(column.isNull(), column.value())));
    String path = columns.get(operator.file()).value().toString();
    return """
    if (!%1$s.selectFile(%2$s)) {
      %3$s
      %1$s.addFile(new Object[] {%4$s});
    }
    %1$s.add(%5$s);
    """
        .formatted(
            collector,
            path,
            columns.stream()
                .map(column -> column.code().toString())
                .collect(Collectors.joining("\n")),
            String.join(", ", values),
            columns.get(operator.position()).value());
  }

  @Override
  public CodegenSupport parent() {
    return Objects.requireNonNull(parent);
  }

  @Override
  @SuppressWarnings("checkstyle:MethodName") // the setter of a Scala trait's variable
  public void parent_$eq(CodegenSupport consumer) {
    parent = consumer;
  }
}
