package io.serac.spark.internal.plan.comet;

import io.serac.spark.internal.catalyst.ColumnSelection;
import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;

/** The ways into the classes that depend on Comet. It is loaded only if Comet is there. */
final class CometSeam {
  private CometSeam() {}

  static SparkPlan handOff(ColumnSelection columns, SparkPlan source) {
    return new ToComet(columns).over(source);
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
