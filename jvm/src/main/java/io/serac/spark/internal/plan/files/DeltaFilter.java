package io.serac.spark.internal.plan.files;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.delta.DeltaRules;
import io.serac.spark.internal.expression.ExprTranslator;
import io.serac.spark.internal.files.FileConstants;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.KnownNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;

/**
 * Removes Delta's filter on deleted rows from above a native scan.
 *
 * <p>Delta filters on a column that marks deleted rows, and reads all of {@code _metadata} to
 * compute it. A native scan drops deleted rows itself, so the filter and those columns are removed.
 * Single fields of {@code _metadata} that the query uses become columns of the scan.
 */
final class DeltaFilter {
  private DeltaFilter() {}

  static SparkPlan removeBelow(ProjectExec top) {
    FilterExec filter = top.child() instanceof FilterExec found ? found : null;
    SparkPlan below = filter == null ? top.child() : filter.child();
    SparkPlan input = below instanceof ProjectExec metadata ? metadata.child() : below;
    FileSourceScanExec scan = ScanReport.scanBelow(input).orElse(null);
    List<Expression> all =
        filter == null ? List.of() : ExprTranslator.operands(filter.condition(), And.class);
    if (scan == null
        || !(below instanceof ProjectExec
            || all.stream().anyMatch(DeltaFilter::dropsDeletedRows))) {
      return top;
    }
    Optional<Expression> rest =
        all.stream()
            .filter(part -> !isAddedByDelta(part))
            .map(part -> withFieldsOf(below, part))
            .reduce(And::new);
    List<Expression> values =
        Scala.toJava(top.projectList()).stream()
            .map(column -> withFieldsOf(below, (Expression) column))
            .toList();
    AttributeSet used =
        AttributeSet.apply(Scala.list(Stream.concat(values.stream(), rest.stream()).toList()));
    if (!used.subsetOf(scan.outputSet())) {
      return top;
    }
    SparkPlan narrow = input.withNewChildren(Scala.list(List.of(narrowed(scan, used))));
    SparkPlan child =
        filter == null || rest.isEmpty()
            ? narrow
            : Plans.tagged(new FilterExec(rest.get(), narrow), filter);
    return Plans.tagged(
        new ProjectExec(
            Scala.list(values.stream().map(NamedExpression.class::cast).toList()), child),
        top);
  }

  /** Replaces each field of a struct that {@code projection} builds by the column that it holds. */
  private static Expression withFieldsOf(SparkPlan projection, Expression expression) {
    if (projection instanceof ProjectExec project
        && expression instanceof GetStructField field
        && field.child() instanceof Attribute struct) {
      for (NamedExpression column : Scala.toJava(project.projectList())) {
        if (column instanceof Alias alias
            && alias.exprId().equals(struct.exprId())
            && (alias.child() instanceof KnownNotNull tag ? tag.child() : alias.child())
                instanceof CreateNamedStruct built
            && built.valExprs().apply(field.ordinal()) instanceof Attribute value) {
          return value;
        }
      }
    }
    return expression.mapChildren(child -> withFieldsOf(projection, child));
  }

  /** The scan's columns are those of its files, then of its partitions, and then its constants. */
  private static SparkPlan narrowed(FileSourceScanExec scan, AttributeSet used) {
    List<Attribute> columns = Scala.toJava(scan.output());
    int stored = scan.requiredSchema().size();
    int firstConstant = stored + scan.relation().partitionSchema().size();
    List<Attribute> output = new ArrayList<>();
    StructType schema = new StructType();
    for (int index = 0; index < stored; index++) {
      if (used.contains(columns.get(index))) {
        output.add(columns.get(index));
        schema = schema.add(scan.requiredSchema().fields()[index]);
      }
    }
    for (Attribute constant : columns.subList(firstConstant, columns.size())) {
      if (used.contains(constant)) {
        Attribute column = FileConstants.columnFor(constant);
        output.add(column);
        schema = schema.add(column.name(), column.dataType(), column.nullable(), column.metadata());
      }
    }
    output.addAll(columns.subList(stored, firstConstant));
    List<Expression> conditions =
        Scala.toJava(scan.dataFilters()).stream().filter(part -> !isAddedByDelta(part)).toList();
    return Plans.copy(
        scan,
        Map.of(
            "output",
            Scala.list(output),
            "requiredSchema",
            schema,
            "dataFilters",
            Scala.list(conditions)));
  }

  static boolean dropsDeletedRows(Expression condition) {
    return condition instanceof EqualTo test
        && isDeletedMarker(test.left())
        && test.right() instanceof Literal kept
        && Objects.equals(kept.value(), (byte) 0);
  }

  private static boolean isAddedByDelta(Expression condition) {
    return dropsDeletedRows(condition)
        || (condition instanceof IsNotNull test && isDeletedMarker(test.child()));
  }

  private static boolean isDeletedMarker(Expression column) {
    return column instanceof Attribute attribute && attribute.name().equals(DeltaRules.IS_DELETED);
  }
}
