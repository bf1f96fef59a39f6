package io.serac.spark.internal.iceberg.scan;

import static io.serac.spark.internal.Filters.ANY_ROW;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.serac.spark.internal.Filters;
import io.serac.spark.internal.Json;
import io.serac.spark.internal.iceberg.SchemaJson;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.And;
import org.apache.iceberg.expressions.BoundPredicate;
import org.apache.iceberg.expressions.BoundReference;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Or;
import org.apache.iceberg.expressions.UnboundPredicate;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Iceberg's expressions, as the native {@code filter} module reads them. Any part that might not
 * mean there what it means to Spark passes every row.
 */
final class FilterJson {
  private static final JsonNode NO_ROW = Json.variant("or", Json.array());

  private final Schema schema;
  private final boolean caseSensitive;

  FilterJson(Schema schema, boolean caseSensitive) {
    this.schema = schema;
    this.caseSensitive = caseSensitive;
  }

  JsonNode of(Expression filter) {
    // Negations go first: the opposite of "passes every row" would be no safe guess.
    return translate(Expressions.rewriteNot(filter), 0);
  }

  private JsonNode translate(Expression filter, int depth) {
    if (depth > Filters.MAX_DEPTH) {
      return ANY_ROW;
    } else if (filter instanceof And || filter instanceof Or) {
      ArrayNode parts = Json.array();
      collect(filter, filter.op(), depth + 1, parts);
      return Json.variant(filter instanceof And ? "and" : "or", parts);
    } else if (filter instanceof UnboundPredicate<?> unbound) {
      return translate(bind(unbound), depth);
    } else if (filter instanceof BoundPredicate<?> bound) {
      return test(bound);
    }
    return filter.op() == Operation.FALSE ? NO_ROW : ANY_ROW;
  }

  private void collect(Expression filter, Operation joiner, int depth, ArrayNode parts) {
    if (filter.op() != joiner) {
      parts.add(translate(filter, depth));
    } else if (filter instanceof And and) {
      collect(and.left(), joiner, depth, parts);
      collect(and.right(), joiner, depth, parts);
    } else if (filter instanceof Or or) {
      collect(or.left(), joiner, depth, parts);
      collect(or.right(), joiner, depth, parts);
    }
  }

  private Expression bind(UnboundPredicate<?> predicate) {
    try {
      Expression bound = predicate.bind(schema.asStruct(), caseSensitive);
      // Some releases hold that a required field is never null, even in a struct that is.
      boolean isDoubtful = predicate.op() == Operation.IS_NULL && bound.op() == Operation.FALSE;
      return isDoubtful ? Expressions.alwaysTrue() : bound;
    } catch (ValidationException | IllegalArgumentException notProjected) {
      return Expressions.alwaysTrue();
    }
  }

  private JsonNode test(BoundPredicate<?> predicate) {
    if (!(predicate.term() instanceof BoundReference<?> column)
        || !column.type().isPrimitiveType()
        || !column.type().equals(schema.findType(column.fieldId()))) {
      return ANY_ROW;
    }
    Type type = column.type();
    String operation = operation(predicate.op());
    Collection<?> operands = operands(predicate);
    // Spark compares a UUID as text, and text in capitals binds to the same UUID.
    boolean isTextual = type instanceof Types.UUIDType && !operands.isEmpty();
    if (operation == null || (isTextual && !operation.equals("in"))) {
      return ANY_ROW;
    }
    ObjectNode test = Json.object().put("field", column.fieldId()).put("op", operation);
    ArrayNode values = test.putArray("values");
    for (Object operand : operands) {
      if (!isExact(type, operand)) {
        return ANY_ROW;
      }
      values.add(SchemaJson.literal(type, operand));
    }
    return Json.variant("test", test);
  }

  private static Collection<?> operands(BoundPredicate<?> predicate) {
    if (predicate.isLiteralPredicate()) {
      return List.of(predicate.asLiteralPredicate().literal().value());
    } else if (predicate.isSetPredicate()) {
      return predicate.asSetPredicate().literalSet();
    }
    boolean isOnNan = predicate.op() == Operation.IS_NAN || predicate.op() == Operation.NOT_NAN;
    return isOnNan ? List.of(Double.NaN) : List.of();
  }

  private static boolean isExact(Type type, Object operand) {
    if (type instanceof Types.DecimalType decimal && operand instanceof BigDecimal number) {
      return Filters.isExact(number, decimal.precision(), decimal.scale());
    }
    return !(operand instanceof CharSequence text) || Filters.isExact(text);
  }

  private static @Nullable String operation(Operation operation) {
    return switch (operation) {
      case IS_NULL -> "is_null";
      case NOT_NULL -> "not_null";
      case LT -> "lt";
      case LT_EQ -> "lt_eq";
      case GT -> "gt";
      case GT_EQ -> "gt_eq";
      case EQ, IN, IS_NAN -> "in";
      case NOT_EQ, NOT_IN, NOT_NAN -> "not_in";
      case STARTS_WITH -> "starts_with";
      case NOT_STARTS_WITH -> "not_starts_with";
      default -> null;
    };
  }
}
