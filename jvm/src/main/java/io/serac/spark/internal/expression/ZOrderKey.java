package io.serac.spark.internal.expression;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.spec.Expr;
import io.serac.spark.internal.spec.Function;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.catalyst.expressions.UnixDate;
import org.apache.spark.sql.types.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * Translates the key of Iceberg's z-order compaction. Iceberg builds it from UDFs: one for each
 * column, which gives ordered bytes, and one that interleaves their bits.
 */
final class ZOrderKey {
  private static final String OWNER = "org.apache.iceberg.spark.actions.SparkZOrderUDF";
  private static final String BYTE_UTILS = "org.apache.iceberg.util.ZOrderByteUtils";
  private static final int MAX_COLUMNS = 16;
  private static final int MAX_TEXT_BYTES = 256;

  private ZOrderKey() {}

  static Optional<Expr> translate(Expression expression, ExprTranslator translator) {
    if (!(expression instanceof ScalaUDF interleave
        && interleave.udfName().contains("INTERLEAVE_BYTES")
        && interleave.children().head() instanceof CreateArray array)) {
      return Optional.empty();
    }
    List<Expression> parts = Scala.toJava(array.children());
    if (parts.size() > MAX_COLUMNS || !parts.stream().allMatch(ScalaUDF.class::isInstance)) {
      return Optional.empty();
    }
    List<Expression> columns = parts.stream().map(ZOrderKey::columnOf).toList();
    return parametersOf(interleave)
        .filter(function -> function.textBytes() <= MAX_TEXT_BYTES)
        .map(function -> translator.call(function, columns, interleave));
  }

  /** The core takes dates and instants as they are, without Iceberg's conversion to a long. */
  private static Expression columnOf(Expression part) {
    Expression value = part.children().head();
    if (value instanceof Cast cast && cast.child() instanceof UnixDate days) {
      return days.child();
    }
    return value instanceof Cast cast && cast.child().dataType() instanceof TimestampType
        ? cast.child()
        : value;
  }

  private static Optional<Function.Interleave> parametersOf(ScalaUDF interleave) {
    try (OwnerFinder finder = new OwnerFinder()) {
      finder.writeObject(interleave.function());
      return finder.owner == null
          ? Optional.empty()
          : Optional.of(
              new Function.Interleave(
                  (Integer) FieldUtils.readField(finder.owner, "varTypeSize", true),
                  (Integer) FieldUtils.readField(finder.owner, "totalOutputBytes", true),
                  floatShift(finder.owner.getClass().getClassLoader())));
    } catch (IOException | ReflectiveOperationException | IllegalArgumentException e) {
      throw UnsupportedException.changedBuild("Iceberg", "its z-order cannot be read: " + e);
    }
  }

  /** Iceberg 1.12 corrected the shift, so the release at hand is asked for an example. */
  private static int floatShift(ClassLoader iceberg) throws ReflectiveOperationException {
    long bits = Double.doubleToLongBits(-Math.PI);
    ByteBuffer ordered = ByteBuffer.allocate(Long.BYTES);
    MethodUtils.invokeStaticMethod(
        iceberg.loadClass(BYTE_UTILS), "doubleToOrderedBytes", -Math.PI, ordered);
    return IntStream.of(Long.SIZE - 1, Integer.SIZE - 1)
        .filter(shift -> (bits ^ (bits >> shift | Long.MIN_VALUE)) == ordered.getLong(0))
        .findFirst()
        .orElseThrow(() -> UnsupportedException.changedBuild("Iceberg", "it orders floats anew"));
  }

  /**
   * Finds the object that holds the key's sizes. It is captured by a lambda within Spark's own
   * lambdas, and serialization is the one supported way to walk those.
   */
  private static final class OwnerFinder extends ObjectOutputStream {
    private @Nullable Object owner;

    OwnerFinder() throws IOException {
      super(OutputStream.nullOutputStream());
      enableReplaceObject(true);
    }

    @Override
    protected Object replaceObject(Object member) {
      if (member.getClass().getName().equals(OWNER)) {
        owner = member;
      }
      return member;
    }
  }
}
