package io.serac.spark.internal.plan;

import io.serac.spark.internal.Scala;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.CodegenSupport;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;

/**
 * Builds a native scan's rows natively where the operator above wants whole rows. Under a filter, a
 * join or an aggregate, Spark's generated code reads the batch itself and builds none.
 */
public final class NativeRowsRule extends ColumnarRule {
  @Override
  public Rule<SparkPlan> postColumnarTransitions() {
    return new Rule<>() {
      @Override
      public SparkPlan apply(SparkPlan plan) {
        return forRowConsumer(plan);
      }
    };
  }

  private static SparkPlan forRowConsumer(SparkPlan plan) {
    return nativeRows(plan).orElseGet(() -> below(plan));
  }

  private static SparkPlan below(SparkPlan plan) {
    boolean wantsRows = plan instanceof SortExec || !(plan instanceof CodegenSupport);
    return plan.mapChildren(wantsRows ? NativeRowsRule::forRowConsumer : NativeRowsRule::below);
  }

  private static Optional<SparkPlan> nativeRows(SparkPlan plan) {
    SparkPlan input = plan instanceof ProjectExec project ? project.child() : plan;
    if (!(input instanceof ColumnarToRowExec transition
        && givesNativeBatches(transition.child()))) {
      return Optional.empty();
    }
    SparkPlan scan = transition.child();
    List<Attribute> columns = List.copyOf(Scala.toJava(scan.output()));
    List<? extends NamedExpression> wanted =
        plan instanceof ProjectExec project ? Scala.toJava(project.projectList()) : columns;
    // The node passes on the scan's partitioning, which a new name would hide from it.
    boolean isPlain =
        wanted.stream()
            .allMatch(
                column -> column instanceof Attribute attribute && hasLayout(attribute.dataType()));
    return Picks.of(wanted, columns)
        .filter(picks -> isPlain && !wanted.isEmpty())
        .map(picks -> new NativeRows(picks).over(scan));
  }

  /** Spark puts a file scan's batch into one of its own to add {@code _metadata}. */
  private static boolean givesNativeBatches(SparkPlan plan) {
    return plan instanceof BatchScanExec scan
        ? scan.scan() instanceof NativeScan
        : ScanReport.scanBelow(plan)
            .filter(files -> files.fileConstantMetadataColumns().isEmpty())
            .isPresent();
  }

  /** The core holds bytes and shorts as ints, whose sign would fill more of a row's word. */
  private static boolean hasLayout(DataType type) {
    if (type instanceof StructType struct) {
      return Arrays.stream(struct.fields()).allMatch(field -> hasLayout(field.dataType()));
    } else if (type instanceof ArrayType list) {
      return hasLayout(list.elementType());
    } else if (type instanceof MapType map) {
      return hasLayout(map.keyType()) && hasLayout(map.valueType());
    }
    return type instanceof AtomicType
        && !Set.of("variant", "byte", "short").contains(type.typeName());
  }
}
