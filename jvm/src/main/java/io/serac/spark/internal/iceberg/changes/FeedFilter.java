package io.serac.spark.internal.iceberg.changes;

import java.util.List;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.spark.SparkV2Filters;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.connector.expressions.filter.Predicate;

/**
 * The conditions by which the feed skips commits and files. Spark still tests each row.
 *
 * @param ofRows the conditions on the table's columns
 * @param ofChanges those on the columns that the feed adds
 */
record FeedFilter(Expression ofRows, Expression ofChanges, boolean isCaseSensitive) {
  private static final Types.StructType CHANGES = Types.StructType.of(Change.COLUMNS);

  static FeedFilter of(List<Predicate> predicates, Schema schema, boolean isCaseSensitive) {
    return new FeedFilter(
        over(schema.asStruct(), predicates, isCaseSensitive),
        over(CHANGES, predicates, isCaseSensitive),
        isCaseSensitive);
  }

  Evaluator changeEvaluator() {
    return new Evaluator(CHANGES, ofChanges, isCaseSensitive);
  }

  private static Expression over(
      Types.StructType columns, List<Predicate> predicates, boolean isCaseSensitive) {
    return predicates.stream()
        .flatMap(predicate -> translate(predicate, columns, isCaseSensitive).stream())
        .reduce(Expressions.alwaysTrue(), Expressions::and);
  }

  /** Iceberg throws for a predicate that is not over {@code columns}, or that it cannot express. */
  private static Optional<Expression> translate(
      Predicate predicate, Types.StructType columns, boolean isCaseSensitive) {
    try {
      return Optional.ofNullable(SparkV2Filters.convert(predicate))
          .filter(test -> Binder.bind(columns, test, isCaseSensitive) != null);
    } catch (RuntimeException notForIceberg) {
      return Optional.empty();
    }
  }
}
