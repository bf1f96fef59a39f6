package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.error.UnsupportedException;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.connector.read.Scan;

/** Looks through a chain of projections and filters, which all run in the tasks of its end. */
final class ScanChain {
  private ScanChain() {}

  /** The first node that is neither a projection nor a filter. */
  static LogicalPlan endOf(LogicalPlan chain) {
    return isLink(chain) ? endOf(chain.children().head()) : chain;
  }

  /** Throws {@link UnsupportedException} unless the chain ends in a scan of an Iceberg table. */
  static Scan icebergScanOf(LogicalPlan chain) {
    return Plans.icebergScanOf(endOf(chain))
        .orElseThrow(() -> new UnsupportedException("the rows do not come straight from a scan"));
  }

  /** What a column of the chain holds: a column of its end, or the expression that computes it. */
  static Expression valueOf(Attribute column, LogicalPlan chain) {
    Expression value = column;
    if (chain instanceof Project project) {
      for (NamedExpression item : Scala.toJava(project.projectList())) {
        if (item instanceof Alias alias && alias.exprId().equals(column.exprId())) {
          value = alias.child();
        }
      }
    }
    return isLink(chain) && value instanceof Attribute below
        ? valueOf(below, chain.children().head())
        : value;
  }

  private static boolean isLink(LogicalPlan node) {
    return node instanceof Project || node instanceof Filter;
  }
}
