package io.serac.spark.internal.plan.compute;

import io.serac.spark.internal.expression.ExprTranslator;
import io.serac.spark.internal.expression.SparkValues;
import io.serac.spark.internal.spec.Bytes;
import io.serac.spark.internal.spec.Expr;
import io.serac.spark.internal.spec.Function;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * A column of a scan that must equal one of the keys on a join's other side.
 *
 * @param type that of the keys. An integer column may be narrower
 */
public record JoinKey(Expression column, DataType type, Values values) implements Serializable {
  /** Waits for the keys, which may repeat and may be null. It has none if they are not known. */
  public interface Values extends Serializable {
    Optional<Iterator<@Nullable Object>> get();
  }

  /** With more keys than these, sending them to each task would cost more than they save. */
  public static final int MAX_INTEGER_KEYS = 250_000;

  private static final int MAX_OTHER_KEYS = 10_000;
  private static final int MAX_KEY_BYTES = 1 << 20;

  /** The same key, where a plan knows its column as {@code other}. */
  JoinKey on(Expression other) {
    return new JoinKey(other, type, values);
  }

  /**
   * Waits for the keys, and returns the test that a row has one of them. Returns empty if there are
   * too many keys. Otherwise their number is added to {@code count}.
   */
  Optional<Expr> toHint(List<Attribute> columns, SQLMetric count) {
    boolean isInteger = type instanceof IntegralType || type instanceof DatetimeType;
    Optional<List<Object>> keys =
        values.get().flatMap(found -> upTo(found, isInteger ? MAX_INTEGER_KEYS : MAX_OTHER_KEYS));
    keys.ifPresent(found -> count.add(found.size()));
    return keys.map(found -> isInteger ? inLongs(found) : in(found, type))
        .map(test -> Expr.test(test, List.of(ExprTranslator.translate(column, columns))));
  }

  private static Optional<List<Object>> upTo(Iterator<@Nullable Object> values, int most) {
    List<Object> keys = new ArrayList<>();
    long bytes = 0;
    while (values.hasNext()) {
      Object key = values.next();
      bytes +=
          key instanceof UTF8String text
              ? text.numBytes()
              : key instanceof byte[] raw ? raw.length : 0;
      if (keys.size() == most || bytes > MAX_KEY_BYTES) {
        return Optional.empty();
      } else if (key != null) {
        keys.add(key);
      }
    }
    return Optional.of(keys);
  }

  private static Function inLongs(List<Object> keys) {
    ByteBuffer packed =
        ByteBuffer.allocate(keys.size() * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    keys.forEach(key -> packed.putLong(((Number) key).longValue()));
    return new Function.InLongs(Bytes.of(packed.array()));
  }

  private static Function in(List<Object> keys, DataType type) {
    return new Function.In(
        keys.stream().map(key -> SparkValues.literal(type, key)).distinct().toList());
  }
}
