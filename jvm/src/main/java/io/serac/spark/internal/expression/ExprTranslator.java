package io.serac.spark.internal.expression;

import static io.serac.spark.internal.spec.Function.Simple.AND;
import static io.serac.spark.internal.spec.Function.Simple.ASSERT_NOT_NULL;
import static io.serac.spark.internal.spec.Function.Simple.CASE;
import static io.serac.spark.internal.spec.Function.Simple.COALESCE;
import static io.serac.spark.internal.spec.Function.Simple.CONTAINS;
import static io.serac.spark.internal.spec.Function.Simple.ENDS_WITH;
import static io.serac.spark.internal.spec.Function.Simple.IS_NULL;
import static io.serac.spark.internal.spec.Function.Simple.LENGTH;
import static io.serac.spark.internal.spec.Function.Simple.NORMALIZE;
import static io.serac.spark.internal.spec.Function.Simple.NOT;
import static io.serac.spark.internal.spec.Function.Simple.OR;
import static io.serac.spark.internal.spec.Function.Simple.STARTS_WITH;
import static io.serac.spark.internal.spec.Function.Simple.UNSCALED;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.spec.Expr;
import io.serac.spark.internal.spec.Function;
import io.serac.spark.internal.spec.Function.Comparison;
import io.serac.spark.internal.spec.Function.EvalMode;
import io.serac.spark.internal.spec.PrimitiveType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryOperator;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.CheckOverflowInTableInsert;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Contains;
import org.apache.spark.sql.catalyst.expressions.EndsWith;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Length;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.catalyst.expressions.TaggingExpression;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.catalyst.expressions.objects.AssertNotNull;
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero;
import org.jspecify.annotations.Nullable;

/**
 * The one translation of Catalyst's expressions into {@link Expr}, for every table format.
 *
 * <p>It takes only what the native library is known to compute exactly as Spark does. For anything
 * else it throws {@link UnsupportedException}, whose message is the reason that users see.
 */
public final class ExprTranslator {
  /** The limits bound the native library's recursion, and the growth of inlined aliases. */
  private static final int MAX_DEPTH = 64;

  private static final int MAX_NODES = 50_000;

  private static final Map<Class<?>, Function> PLAIN_CALLS =
      Map.ofEntries(
          Map.entry(Not.class, NOT),
          Map.entry(If.class, CASE),
          Map.entry(CaseWhen.class, CASE),
          Map.entry(Coalesce.class, COALESCE),
          Map.entry(AssertNotNull.class, ASSERT_NOT_NULL),
          Map.entry(UnscaledValue.class, UNSCALED),
          Map.entry(NormalizeNaNAndZero.class, NORMALIZE),
          Map.entry(Length.class, LENGTH));

  /** The functions whose two arguments must have one type. */
  private static final Map<Class<?>, Function> TESTS_OF_PAIRS =
      Map.of(
          EqualTo.class, new Function.Compare(Comparison.EQ),
          EqualNullSafe.class, new Function.Compare(Comparison.NULL_SAFE_EQ),
          LessThan.class, new Function.Compare(Comparison.LT),
          LessThanOrEqual.class, new Function.Compare(Comparison.LT_EQ),
          GreaterThan.class, new Function.Compare(Comparison.GT),
          GreaterThanOrEqual.class, new Function.Compare(Comparison.GT_EQ),
          StartsWith.class, STARTS_WITH,
          EndsWith.class, ENDS_WITH,
          Contains.class, CONTAINS);

  private final List<? extends Attribute> input;
  private int depth;
  private int nodes;

  private ExprTranslator(List<? extends Attribute> input) {
    this.input = input;
  }

  /** Translates an expression of a primitive type over the columns {@code input}. */
  public static Expr translate(Expression expression, List<? extends Attribute> input) {
    return new ExprTranslator(input).translate(expression);
  }

  /** Like {@link #translate}, but a column or a struct's field may be of any type. */
  public static Expr translateOutput(Expression expression, List<? extends Attribute> input) {
    return new ExprTranslator(input).anyType(expression);
  }

  /** The operands of a whole chain of one operator, such as AND, from left to right. */
  public static List<Expression> operands(Expression chain, Class<?> operator) {
    List<Expression> operands = new ArrayList<>();
    Deque<Expression> pending = new ArrayDeque<>(List.of(chain));
    while (!pending.isEmpty()) {
      Expression next = pending.pop();
      if (operator.isInstance(next)) {
        pending.push(next.children().last());
        pending.push(next.children().head());
      } else {
        operands.add(next);
      }
    }
    return operands;
  }

  /** Whether Spark may raise an error as it evaluates the expression. */
  public static boolean mayFail(Expr expr) {
    if (!(expr instanceof Expr.Call call)) {
      return false;
    }
    Function function = call.function();
    return (function instanceof Function.Arithmetic math && math.mode() == EvalMode.ANSI)
        || (function instanceof Function.Cast cast && cast.mode() == EvalMode.ANSI)
        || function == ASSERT_NOT_NULL
        || function instanceof Function.Interleave
        || call.type() instanceof PrimitiveType.Timestamp
        || call.arguments().stream().anyMatch(ExprTranslator::mayFail);
  }

  static UnsupportedException notNative(Expression expression) {
    String name =
        expression instanceof BinaryOperator operator
            ? operator.sqlOperator() + " on " + operator.left().dataType().simpleString()
            : expression.prettyName();
    return new UnsupportedException(name + " is not native");
  }

  Expr translate(Expression expression) {
    if (++depth > MAX_DEPTH || ++nodes > MAX_NODES) {
      throw new UnsupportedException("an expression is too large");
    }
    Expr translated = translateNode(expression);
    depth--;
    return translated;
  }

  /** A call of {@code function} on {@code arguments}, with the type of {@code original}. */
  Expr call(Function function, List<Expression> arguments, Expression original) {
    List<Expr> translated = arguments.stream().map(this::translate).toList();
    return new Expr.Call(function, translated, SparkValues.typeOf(original.dataType()));
  }

  private Expr translateNode(Expression expression) {
    List<Expression> children = Scala.toJava(expression.children());
    Function plain = PLAIN_CALLS.get(expression.getClass());
    Function pairTest = TESTS_OF_PAIRS.get(expression.getClass());
    Expr column = column(expression);
    if (column != null) {
      SparkValues.typeOf(expression.dataType());
      return column;
    } else if (expression instanceof Literal literal) {
      return SparkValues.constant(literal.dataType(), literal.value());
    } else if (expression instanceof Alias
        || expression instanceof TaggingExpression
        || expression instanceof CheckOverflowInTableInsert) {
      return translate(children.get(0));
    } else if (expression instanceof And) {
      return call(AND, operands(expression, And.class), expression);
    } else if (expression instanceof Or) {
      return call(OR, operands(expression, Or.class), expression);
    } else if (expression instanceof IsNull test) {
      return Expr.test(IS_NULL, List.of(anyType(test.child())));
    } else if (expression instanceof IsNotNull test) {
      return Expr.test(NOT, List.of(Expr.test(IS_NULL, List.of(anyType(test.child())))));
    } else if (plain != null) {
      return StringFunctions.withShortConstants(call(plain, children, expression));
    } else if (pairTest != null && children.get(0).dataType().equals(children.get(1).dataType())) {
      return call(pairTest, children, expression);
    } else if (expression instanceof InSet test) {
      return in(test.child(), Scala.toJava(test.hset().toList()), test);
    } else if (expression instanceof In test) {
      return in(test.value(), constants(children.subList(1, children.size()), test), test);
    }
    return NumberFunctions.translate(expression, this)
        .or(() -> Casts.translate(expression, this))
        .or(() -> StringFunctions.translate(expression, this))
        .or(() -> TimeFunctions.translate(expression, this))
        .or(() -> ZOrderKey.translate(expression, this))
        .orElseThrow(() -> notNative(expression));
  }

  private Expr in(Expression value, List<@Nullable Object> list, Expression test) {
    if (list.isEmpty()) {
      throw new UnsupportedException("IN with an empty list is not native");
    }
    var values = list.stream().map(item -> SparkValues.constant(value.dataType(), item).value());
    return call(new Function.In(values.toList()), List.of(value), test);
  }

  private static List<@Nullable Object> constants(List<Expression> list, In test) {
    List<@Nullable Object> values = new ArrayList<>();
    for (Expression item : list) {
      if (!(item instanceof Literal literal && item.dataType().equals(test.value().dataType()))) {
        throw new UnsupportedException("IN with a list that is not constant is not native");
      }
      values.add(literal.value());
    }
    return values;
  }

  private Expr anyType(Expression expression) {
    Expression value = expression instanceof Alias alias ? alias.child() : expression;
    Expr column = column(NestedCopies.original(value));
    return column == null ? translate(expression) : column;
  }

  /** The field that {@code expression} reads as it is, or null if it is not one. */
  private Expr.@Nullable Column column(Expression expression) {
    if (expression instanceof GetStructField step) {
      Expr.Column parent = column(step.child());
      return parent == null
          ? null
          : new Expr.Column(
              Stream.concat(parent.path().stream(), Stream.of(step.ordinal())).toList());
    } else if (expression instanceof Attribute attribute) {
      for (int index = 0; index < input.size(); index++) {
        // An ordinal within a struct means the same only if the struct has the same fields.
        if (input.get(index).exprId().equals(attribute.exprId())
            && input.get(index).dataType().equals(attribute.dataType())) {
          return new Expr.Column(List.of(index));
        }
      }
      throw new UnsupportedException("the scan does not have " + attribute.name() + " as it is");
    }
    return null;
  }
}
