package io.serac.spark.internal.delta.write;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.expression.SparkValues;
import io.serac.spark.internal.spec.Field;
import io.serac.spark.internal.spec.FieldType;
import io.serac.spark.internal.spec.FileResult;
import io.serac.spark.internal.spec.FileResult.ColumnResult;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.RuntimeReplaceable;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.delta.stats.DeltaJobStatisticsTracker;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Computes what one of Delta's trackers records for a file, without seeing its rows.
 *
 * <p>A tracker is an expression over aggregates, such as the JSON of truncated minimums. The writer
 * has the value of each aggregate already. Delta's own expression then does the rest.
 *
 * @param text the tracker's expression, over a row with the value of each of {@code figures}
 */
record FileStatistics(Expression text, List<Figure> figures) implements Serializable {
  private enum Kind {
    ROWS,
    NULLS,
    NULL_LISTS,
    MIN,
    MAX
  }

  /** One aggregate of the field with the id {@code field}. */
  private record Figure(Kind kind, int field, DataType type) implements Serializable {}

  /**
   * Returns null if there is no tracker.
   *
   * @throws UnsupportedException if the writer does not have one of the aggregates
   */
  static @Nullable FileStatistics of(
      Option<? extends DeltaJobStatisticsTracker> tracker,
      WriteColumns columns,
      List<Field> fields) {
    if (tracker.isEmpty()) {
      return null;
    }
    List<String> names = columns.written().stream().map(Attribute::name).toList();
    List<Figure> figures = new ArrayList<>();
    Expression text =
        withFigures(tracker.get().statsColExpr(), name -> fields.get(names.indexOf(name)), figures);
    return new FileStatistics(text, figures);
  }

  private static Expression withFigures(
      Expression expression, Function<String, Field> columns, List<Figure> figures) {
    if (expression instanceof AggregateExpression aggregate) {
      figures.add(figureOf(aggregate.aggregateFunction(), columns));
      return new BoundReference(figures.size() - 1, aggregate.dataType(), true);
    } else if (expression instanceof RuntimeReplaceable alias) {
      return withFigures(alias.replacement(), columns, figures);
    }
    return expression.mapChildren(child -> withFigures(child, columns, figures));
  }

  private static Figure figureOf(Expression function, Function<String, Field> columns) {
    Expression input = function.children().head();
    if (function instanceof Min || function instanceof Max) {
      return new Figure(
          function instanceof Min ? Kind.MIN : Kind.MAX,
          fieldOf(input, columns).id(),
          input.dataType());
    } else if (function instanceof Count && input.equals(new Literal(1, DataTypes.IntegerType))) {
      return new Figure(Kind.ROWS, 0, DataTypes.LongType);
    }
    List<Expression> parts = Scala.toJava(input.children());
    if (function instanceof Sum
        && input instanceof CaseWhen
        && parts.get(0) instanceof IsNull test
        && !(test.child().dataType() instanceof StructType)
        && parts
            .subList(1, parts.size())
            .equals(
                List.of(
                    new Literal(1, DataTypes.IntegerType),
                    new Literal(0, DataTypes.IntegerType)))) {
      Field field = fieldOf(test.child(), columns);
      Kind kind = field.type() instanceof FieldType.Primitive ? Kind.NULLS : Kind.NULL_LISTS;
      return new Figure(kind, field.leaves().findFirst().orElseThrow().id(), DataTypes.LongType);
    }
    throw new UnsupportedException("the statistic " + function.prettyName() + " is not native");
  }

  private static Field fieldOf(Expression value, Function<String, Field> columns) {
    if (value instanceof Attribute column) {
      return columns.apply(column.name());
    } else if (value instanceof GetStructField step) {
      return ((FieldType.Struct) fieldOf(step.child(), columns).type())
          .fields()
          .get(step.ordinal());
    }
    throw new UnsupportedException("a statistic of " + value.prettyName() + " is not native");
  }

  String describe(FileResult file) {
    Map<Integer, ColumnResult> columns =
        file.columns().stream().collect(Collectors.toMap(ColumnResult::id, column -> column));
    Object[] values =
        figures.stream()
            .map(
                figure ->
                    figure.kind == Kind.ROWS
                        ? (Object) file.rows()
                        : valueOf(figure, Objects.requireNonNull(columns.get(figure.field))))
            .toArray();
    return text.eval(new GenericInternalRow(values)).toString();
  }

  /** The writer's bounds leave out NaN, which Spark takes for the greatest number. */
  private static @Nullable Object valueOf(Figure figure, ColumnResult column) {
    FileResult.ValueRange bounds = column.bounds();
    if (figure.kind == Kind.NULLS || figure.kind == Kind.NULL_LISTS) {
      return figure.kind == Kind.NULLS ? column.nulls() : column.nullLists();
    } else if (column.nans() > 0 && (figure.kind == Kind.MAX || bounds == null)) {
      return figure.type instanceof FloatType ? (Object) Float.NaN : (Object) Double.NaN;
    }
    return bounds == null
        ? null
        : SparkValues.valueOf(
            figure.type, figure.kind == Kind.MIN ? bounds.lower() : bounds.upper());
  }
}
