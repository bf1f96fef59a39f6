package io.serac.spark.internal.delta;

import static io.serac.spark.internal.Filters.ANY_ROW;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.serac.spark.internal.Filters;
import io.serac.spark.internal.Json;
import io.serac.spark.internal.Scala;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.zone.ZoneRules;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.sources.And;
import org.apache.spark.sql.sources.EqualNullSafe;
import org.apache.spark.sql.sources.EqualTo;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.sources.GreaterThan;
import org.apache.spark.sql.sources.GreaterThanOrEqual;
import org.apache.spark.sql.sources.In;
import org.apache.spark.sql.sources.IsNotNull;
import org.apache.spark.sql.sources.IsNull;
import org.apache.spark.sql.sources.LessThan;
import org.apache.spark.sql.sources.LessThanOrEqual;
import org.apache.spark.sql.sources.Not;
import org.apache.spark.sql.sources.Or;
import org.apache.spark.sql.sources.StringStartsWith;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Spark's filters, as the native {@code filter} module reads them. Spark tests them again, so any
 * part that might not mean the same there passes every row.
 */
final class Conditions {
  /** Before 1900 a {@code java.sql} value is in another calendar, and may have been moved. */
  private static final long FIRST_EXACT_MILLIS =
      Instant.parse("1900-01-03T00:00:00Z").toEpochMilli();

  private final StructType schema;
  private final Columns columns;

  /** {@code schema} has the names that filters use. */
  Conditions(StructType schema, Columns columns) {
    this.schema = schema;
    this.columns = columns;
  }

  JsonNode allOf(List<Filter> filters) {
    return join("and", filters, false, 0);
  }

  private JsonNode join(String joiner, List<Filter> filters, boolean negated, int depth) {
    ArrayNode parts = Json.array();
    filters.forEach(filter -> parts.add(translate(filter, negated, depth + 1)));
    return Json.variant(joiner, parts);
  }

  private JsonNode translate(Filter filter, boolean negated, int depth) {
    String membership = negated ? "not_in" : "in";
    if (depth > Filters.MAX_DEPTH) {
      return ANY_ROW;
    } else if (filter instanceof Not not) {
      return translate(not.child(), !negated, depth + 1);
    } else if (filter instanceof And and) {
      return join(negated ? "or" : "and", List.of(and.left(), and.right()), negated, depth);
    } else if (filter instanceof Or or) {
      return join(negated ? "and" : "or", List.of(or.left(), or.right()), negated, depth);
    } else if (filter instanceof IsNull test) {
      return test(test.attribute(), negated ? "not_null" : "is_null");
    } else if (filter instanceof IsNotNull test) {
      return test(test.attribute(), negated ? "is_null" : "not_null");
    } else if (filter instanceof EqualTo test) {
      return test(test.attribute(), membership, test.value());
    } else if (filter instanceof EqualNullSafe test) {
      return test(test.attribute(), membership, test.value());
    } else if (filter instanceof In test) {
      return test(test.attribute(), membership, test.values());
    } else if (filter instanceof LessThan test) {
      return test(test.attribute(), negated ? "gt_eq" : "lt", test.value());
    } else if (filter instanceof LessThanOrEqual test) {
      return test(test.attribute(), negated ? "gt" : "lt_eq", test.value());
    } else if (filter instanceof GreaterThan test) {
      return test(test.attribute(), negated ? "lt_eq" : "gt", test.value());
    } else if (filter instanceof GreaterThanOrEqual test) {
      return test(test.attribute(), negated ? "lt" : "gt_eq", test.value());
    } else if (filter instanceof StringStartsWith test) {
      return test(test.attribute(), negated ? "not_starts_with" : "starts_with", test.value());
    }
    return ANY_ROW;
  }

  private JsonNode test(String column, String operation, @Nullable Object... operands) {
    List<Integer> path = new ArrayList<>();
    DataType type = schema;
    for (String name : Scala.toJava(UnresolvedAttribute.parseAttributeName(column))) {
      int index =
          type instanceof StructType struct ? List.of(struct.fieldNames()).indexOf(name) : -1;
      if (index < 0) {
        return ANY_ROW;
      }
      path.add(index);
      type = ((StructType) type).fields()[index].dataType();
    }
    ObjectNode test = Json.object().put("field", columns.id(path)).put("op", operation);
    ArrayNode values = test.putArray("values");
    for (Object operand : operands) {
      if (operand == null || !isExact(type, operand)) {
        return ANY_ROW;
      }
      values.add(Columns.literal(type, CatalystTypeConverters.convertToCatalyst(operand)));
    }
    return Json.variant("test", test);
  }

  /** Whether the operand is the query's own constant, and is compared as the core compares. */
  private static boolean isExact(DataType type, Object operand) {
    if (operand instanceof String text) {
      return type.equals(DataTypes.StringType) && Filters.isExact(text);
    } else if (operand instanceof BigDecimal number) {
      return type instanceof DecimalType decimal
          && Filters.isExact(number, decimal.precision(), decimal.scale());
    } else if (operand instanceof java.sql.Timestamp moment) {
      return moment.getTime() >= FIRST_EXACT_MILLIS;
    } else if (operand instanceof java.sql.Date day) {
      // A day that the JVM's time zone skipped becomes the next one.
      ZoneRules zone = ZoneId.systemDefault().getRules();
      LocalDateTime dayBefore = day.toLocalDate().minusDays(1).atTime(LocalTime.NOON);
      return day.getTime() >= FIRST_EXACT_MILLIS && !zone.getValidOffsets(dayBefore).isEmpty();
    }
    return type instanceof AtomicType && !type.typeName().equals("variant");
  }
}
