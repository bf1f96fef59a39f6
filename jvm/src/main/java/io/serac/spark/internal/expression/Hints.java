package io.serac.spark.internal.expression;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.spec.Expr;
import io.serac.spark.internal.spec.Function;
import java.util.List;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;

/**
 * Translates conditions that Spark tests itself into hints, by which a scan may drop rows early.
 * Only tests of columns make useful hints, and any other part becomes {@link Expr.Opaque}.
 */
public final class Hints {
  /** Deeper parts become opaque, which bounds the native library's recursion. */
  private static final int MAX_DEPTH = 64;

  private static final Expr OPAQUE = new Expr.Opaque();

  private Hints() {}

  /** Translates the conditions that Spark demands of each row of a scan of {@code columns}. */
  public static List<Expr> of(List<Expression> conditions, List<? extends Attribute> columns) {
    // Dropping rows early would change which rows a condition such as rand() < 0.5 is asked about.
    // Spark may test IS NOT NULL after such a condition, even if it is listed first.
    boolean isDeterministic = conditions.stream().allMatch(Expression::deterministic);
    return conditions.stream()
        .takeWhile(Expression::deterministic)
        .filter(condition -> isDeterministic || !(condition instanceof IsNotNull))
        .map(condition -> translate(condition, columns, 0))
        .filter(hint -> !hint.equals(OPAQUE))
        .toList();
  }

  /**
   * Drops the conditions that name a column which {@code isLate}: it gets its values only after the
   * scan's filter. Those that are not deterministic stay, since {@link #of} must stop at them.
   */
  public static List<Expression> withoutLate(
      List<Expression> conditions, Predicate<Attribute> isLate) {
    return conditions.stream()
        .filter(
            condition -> !condition.deterministic() || !condition.references().exists(isLate::test))
        .toList();
  }

  private static Expr translate(
      Expression condition, List<? extends Attribute> columns, int depth) {
    if (depth > MAX_DEPTH) {
      return OPAQUE;
    } else if (condition instanceof Not not) {
      return Expr.test(Function.Simple.NOT, List.of(translate(not.child(), columns, depth + 1)));
    } else if (condition instanceof And || condition instanceof Or) {
      return Expr.test(
          condition instanceof And ? Function.Simple.AND : Function.Simple.OR,
          ExprTranslator.operands(condition, condition.getClass()).stream()
              .map(operand -> translate(operand, columns, depth + 1))
              .toList());
    } else if (Scala.toJava(condition.children()).stream().allMatch(Hints::isColumnOrConstant)) {
      try {
        return ExprTranslator.translate(condition, columns);
      } catch (UnsupportedException notNative) {
        return OPAQUE;
      }
    }
    return OPAQUE;
  }

  private static boolean isColumnOrConstant(Expression expression) {
    return expression.children().isEmpty() || expression instanceof GetStructField;
  }
}
