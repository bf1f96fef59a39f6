package io.serac.spark.internal.plan.shuffle;

import io.serac.spark.internal.catalyst.Scala;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.HasPartitionExpressions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.plans.logical.Sort;

/**
 * The nodes at the top of a write's query that bring its rows into their tasks and their order.
 * Each part may be missing.
 *
 * @param coalesce Iceberg's node that lets one task of a compaction write several sorted ranges
 * @param project picks the written columns, without those that only served as keys
 * @param sort sorts within each task
 * @param shuffle distributes by hash or by range
 * @param rows the query below all these
 */
public record Arrangement(
    LogicalPlan query,
    Optional<LogicalPlan> coalesce,
    Optional<Project> project,
    Optional<Sort> sort,
    Optional<LogicalPlan> shuffle,
    LogicalPlan rows) {

  /** Finds the arrangement of {@code query}, if it shuffles by keys or sorts. */
  public static Optional<Arrangement> of(LogicalPlan query) {
    Optional<LogicalPlan> coalesce =
        Optional.of(query).filter(node -> node.nodeName().equals("OrderAwareCoalesce"));
    LogicalPlan rest = below(coalesce, query);
    Optional<Project> project = as(Project.class, rest);
    rest = below(project, rest);
    Optional<Sort> sort = as(Sort.class, rest).filter(node -> !node.global());
    rest = below(sort, rest);
    Optional<LogicalPlan> shuffle =
        Optional.of(rest)
            .filter(
                node ->
                    node instanceof RebalancePartitions || node instanceof RepartitionByExpression)
            .filter(node -> ((HasPartitionExpressions) node).partitionExpressions().nonEmpty());
    return sort.isEmpty() && shuffle.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Arrangement(query, coalesce, project, sort, shuffle, below(shuffle, rest)));
  }

  private static <T> Optional<T> as(Class<T> type, LogicalPlan node) {
    return Optional.of(node).filter(type::isInstance).map(type::cast);
  }

  private static LogicalPlan below(Optional<? extends LogicalPlan> part, LogicalPlan node) {
    return part.isPresent() ? node.children().head() : node;
  }

  /** What each column of the query holds, in terms of {@link #rows}. */
  List<NamedExpression> columns() {
    return project.isPresent()
        ? Scala.toJava(project.get().projectList())
        : List.copyOf(Scala.toJava(rows.output()));
  }

  List<SortOrder> sortKeys() {
    return sort.map(node -> Scala.toJava(node.order())).orElse(List.of());
  }

  /** The keys of the shuffle. Those of one by range are sort orders. */
  public List<Expression> shuffleKeys() {
    return shuffle
        .map(node -> Scala.toJava(((HasPartitionExpressions) node).partitionExpressions()))
        .orElse(List.of());
  }

  public boolean isByRange() {
    return shuffleKeys().stream().anyMatch(SortOrder.class::isInstance);
  }
}
