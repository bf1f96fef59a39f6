package io.serac.spark.internal.plan.compute;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.compute.SparkEvaluator;
import io.serac.spark.internal.compute.TaskWork;
import io.serac.spark.internal.compute.TaskWork.Result;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.expression.AggregateTranslator.Layout;
import io.serac.spark.internal.expression.ExprTranslator;
import io.serac.spark.internal.expression.Hints;
import io.serac.spark.internal.expression.SparkTypes;
import io.serac.spark.internal.expression.Subqueries;
import io.serac.spark.internal.metrics.NodeMetrics;
import io.serac.spark.internal.spec.AggregateSpec;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.Expr;
import io.serac.spark.internal.spec.Field;
import io.serac.spark.internal.spec.FilterSpec;
import io.serac.spark.internal.spec.ProjectSpec;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.jspecify.annotations.Nullable;

/** Turns a node's {@link Work} into what its tasks run, once the node's subqueries have run. */
final class WorkTranslator {
  private final Work work;
  private final List<Attribute> columns;

  WorkTranslator(Work work, List<Attribute> columns) {
    this.work = work;
    this.columns = columns;
  }

  TaskWork forTasks(List<Expr> joinKeys, Settings settings, NodeMetrics metrics) {
    List<Expression> conditions = resolved(work.conditions());
    List<Expression> values = resolved(work.values());
    List<Expr> hints = new ArrayList<>(Hints.of(resolved(work.hints()), columns));
    hints.addAll(joinKeys);
    FilterSpec filter =
        new FilterSpec(translated(conditions), hints, top(), work.shape().trustsCounts());
    return new TaskWork(
        Encoded.of(filter),
        result(values),
        new SparkEvaluator.Expressions(
            bound(conditions), bound(work.keepsColumns() ? columns : values)),
        SparkTypes.schemaOf(work.output()),
        settings,
        metrics);
  }

  private FilterSpec.@Nullable Top top() {
    List<FilterSpec.SortKey> keys = new ArrayList<>();
    for (Expression item : resolved(work.order())) {
      SortOrder order = (SortOrder) item;
      boolean nullsFirst = order.nullOrdering() instanceof NullsFirst$;
      keys.add(new FilterSpec.SortKey(translated(order.child()), !order.isAscending(), nullsFirst));
    }
    return work.shape().limit() == 0 ? null : new FilterSpec.Top(work.shape().limit(), keys);
  }

  private Result result(List<Expression> values) {
    if (work.keepsColumns()) {
      return new Result.Rows();
    }
    ProjectSpec projection = new ProjectSpec(fields(columns), translated(values), fields(values));
    Layout layout = work.shape().aggregate();
    return layout == null
        ? new Result.Projected(Encoded.of(projection))
        : new Result.Aggregated(
            Encoded.of(
                new AggregateSpec(
                    projection, layout.keys(), layout.buffers(), fields(work.output()))),
            bound(layout.ofOneRow(values, work.output())));
  }

  private List<Expr> translated(List<Expression> expressions) {
    return expressions.stream().map(this::translated).toList();
  }

  /**
   * Each expression was native when it was planned, but a subquery's value may not be, such as a
   * very long string. Spark then evaluates every batch.
   */
  private Expr translated(Expression expression) {
    try {
      return ExprTranslator.translateOutput(expression, columns);
    } catch (UnsupportedException e) {
      return new Expr.Opaque();
    }
  }

  private List<Expression> bound(List<? extends Expression> expressions) {
    return Plans.bind(expressions, columns);
  }

  private static List<Expression> resolved(List<Expression> expressions) {
    return expressions.stream().map(Subqueries::withValues).toList();
  }

  private static List<Field> fields(List<? extends Expression> expressions) {
    return SparkTypes.fields(SparkTypes.schemaOf(expressions), false);
  }
}
