package io.serac.spark.internal.plan.comet;

import io.serac.spark.internal.catalyst.ColumnSelection;
import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.plan.compute.ForeignPlans;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.comet.CometColumnarToRowExec;
import org.apache.spark.sql.comet.CometNativeColumnarToRowExec;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;

/** The ways into the classes that depend on Comet. It is loaded only if Comet is there. */
final class CometSeam {
  private CometSeam() {}

  static SparkPlan handOff(ColumnSelection columns, SparkPlan source) {
    return new ToComet(columns).over(source);
  }

  static ForeignPlans plans() {
    return new CometJoins();
  }

  /** The batches from which Comet makes {@code rows}, as native ones, if their types allow. */
  static Optional<SparkPlan> batchesOf(SparkPlan rows, long memoryMax) {
    if (!(rows instanceof CometColumnarToRowExec || rows instanceof CometNativeColumnarToRowExec)) {
      return Optional.empty();
    }
    SparkPlan batches = rows.children().head();
    try {
      // Making the spec refuses a type that has no native form.
      ImportedBatches.rowsOf(batches, memoryMax).spec();
      return Optional.of(Plans.tagged(new FromComet(memoryMax).over(batches), rows));
    } catch (UnsupportedException refusal) {
      return Optional.empty();
    }
  }

  /** Where Comet left the operator above to Spark, Serac's own batches become rows faster. */
  static SparkPlan withoutUnusedHandOffs(SparkPlan plan) {
    if (!(plan.nodeName().endsWith("ColumnarToRow")
        && plan.children().head() instanceof ToComet.Exec unused)) {
      return plan.mapChildren(CometSeam::withoutUnusedHandOffs);
    }
    SparkPlan rows = Plans.tagged(new ColumnarToRowExec(unused.child()), plan);
    List<NamedExpression> columns = List.copyOf(Scala.toJava(unused.output()));
    return Plans.tagged(new ProjectExec(Scala.list(columns), rows), unused);
  }
}
