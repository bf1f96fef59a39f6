package io.serac.spark.internal.plan.comet;

import io.serac.spark.internal.catalyst.ColumnSelection;
import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Comet;
import io.serac.spark.internal.plan.compute.ComputeExec;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InputFileBlockLength;
import org.apache.spark.sql.catalyst.expressions.InputFileBlockStart;
import org.apache.spark.sql.catalyst.expressions.InputFileName;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ExpandExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.GenerateExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnionExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.joins.BaseJoinExec;

/**
 * Marks the native scans whose rows go on to work that Comet is faster at, such as a join or a
 * shuffle. Comet's own rule runs next, and converts the operators above each mark.
 */
public final class HandOffRule extends Rule<SparkPlan> {
  private final SparkSession session;

  public HandOffRule(SparkSession session) {
    this.session = session;
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    return Comet.takesBatches(session) ? rewrite(plan, false) : plan;
  }

  private static SparkPlan rewrite(SparkPlan plan, boolean feedsComet) {
    if (plan.expressions().exists(value -> value.exists(HandOffRule::namesTheOpenFile))) {
      return plan;
    }
    SparkPlan source =
        plan instanceof ProjectExec project && isSource(project.child()) ? project.child() : plan;
    if (!isSource(source)) {
      boolean passesRows =
          plan instanceof ProjectExec || plan instanceof FilterExec || plan instanceof UnionExec;
      return plan.mapChildren(
          child -> rewrite(child, passesRows ? feedsComet : isFasterOnComet(plan)));
    } else if (!feedsComet || source.output().isEmpty()) {
      return plan;
    }
    // Columns that only the scan's filter needed are not handed over.
    AttributeSet used =
        plan instanceof ProjectExec && !plan.references().isEmpty()
            ? plan.references()
            : source.outputSet();
    List<Attribute> columns = Scala.toJava(source.output());
    ColumnSelection selection =
        ColumnSelection.of(columns.stream().filter(used::contains).toList(), columns).orElseThrow();
    SparkPlan handOff = Plans.tagged(CometSeam.handOff(selection, source), source);
    return plan instanceof ProjectExec
        ? plan.withNewChildren(Scala.list(List.of(handOff)))
        : handOff;
  }

  /** Comet reads ahead, so its rows may be of another file than the one that is open. */
  private static boolean namesTheOpenFile(Expression value) {
    return value instanceof InputFileName
        || value instanceof InputFileBlockStart
        || value instanceof InputFileBlockLength;
  }

  /** Comet leaves streams alone, and cannot merge the partial aggregates of all functions. */
  private static boolean isSource(SparkPlan plan) {
    return ComputeExec.givesNativeBatches(plan)
        && !(plan instanceof ComputeExec compute && compute.aggregates())
        && !plan.logicalLink().exists(LogicalPlan::isStreaming);
  }

  private static boolean isFasterOnComet(SparkPlan plan) {
    return plan instanceof BaseJoinExec
        || plan instanceof BaseAggregateExec
        || plan instanceof Exchange
        || plan instanceof SortExec
        || plan instanceof ExpandExec
        || plan instanceof GenerateExec;
  }
}
