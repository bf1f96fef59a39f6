package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.catalyst.ColumnSelection;
import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Comet;
import io.serac.spark.internal.plan.compute.ComputeExec;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * Grants each {@link FeedBatches} request whose columns all come out of native batches. Beside
 * Comet the other requests wait for {@link #settle}, and elsewhere they are dropped.
 */
public final class FeedBatchesRule extends Rule<SparkPlan> {
  private final SparkSession session;

  public FeedBatchesRule(SparkSession session) {
    this.session = session;
  }

  /**
   * Grants each request that is left if {@code batchesOf} finds native batches in place of its
   * rows, and drops it otherwise.
   */
  public static SparkPlan settle(
      SparkPlan plan, Function<SparkPlan, Optional<SparkPlan>> batchesOf) {
    if (!(plan instanceof FeedBatches.Exec node)) {
      return plan.mapChildren(child -> settle(child, batchesOf));
    }
    return batchesOf
        .apply(node.child())
        .map(batches -> handOff(node, batches, node.request.written()))
        .orElse(node.child());
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    if (!(plan instanceof FeedBatches.Exec node)) {
      return plan.mapChildren(this::apply);
    }
    return grant(node, node.child(), node.request.written())
        .orElseGet(() -> Comet.takesBatches(session) ? node : node.child());
  }

  /** {@code written} has, for each column of a data file, its index in {@code input}. */
  private static Optional<SparkPlan> grant(
      FeedBatches.Exec node, SparkPlan input, List<Integer> written) {
    if (input instanceof ProjectExec project) {
      List<NamedExpression> columns = Scala.toJava(project.projectList());
      return ColumnSelection.of(
              written.stream().map(columns::get).toList(), Scala.toJava(project.child().output()))
          .flatMap(selection -> grant(node, project.child(), selection.sources()));
    } else if (!ComputeExec.givesNativeBatches(input) || !input.supportsColumnar()) {
      return Optional.empty();
    }
    return Optional.of(handOff(node, input, written));
  }

  private static SparkPlan handOff(
      FeedBatches.Exec node, SparkPlan batches, List<Integer> written) {
    List<Attribute> output = Scala.toJava(node.output());
    ColumnSelection selection =
        new ColumnSelection(written, node.request.written().stream().map(output::get).toList());
    HandOffBatches operator = new HandOffBatches(selection, output);
    return Plans.tagged(operator.over(batches), node);
  }
}
