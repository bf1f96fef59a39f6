package io.serac.spark.internal.expression;

import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.spec.Bytes;
import io.serac.spark.internal.spec.Expr;
import io.serac.spark.internal.spec.Literal;
import io.serac.spark.internal.spec.PrimitiveType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Translates Catalyst's internal values into literals. */
public final class SparkValues {
  /** The types without a parameter whose values the native library compares as Spark does. */
  private static final Set<DataType> COMPARABLE =
      Set.of(
          DataTypes.BooleanType,
          DataTypes.ByteType,
          DataTypes.ShortType,
          DataTypes.IntegerType,
          DataTypes.LongType,
          DataTypes.FloatType,
          DataTypes.DoubleType,
          DataTypes.DateType,
          DataTypes.TimestampType,
          DataTypes.TimestampNTZType,
          DataTypes.BinaryType,
          DataTypes.StringType);

  private SparkValues() {}

  /**
   * Whether native expressions take values of {@code type}. They take no string with a collation.
   */
  public static boolean isNative(DataType type) {
    return type instanceof DecimalType decimal ? decimal.scale() >= 0 : COMPARABLE.contains(type);
  }

  /** Translates the type of an expression, or throws {@link UnsupportedException}. */
  static PrimitiveType typeOf(DataType type) {
    if (!isNative(type)) {
      String name = type instanceof AtomicType ? type.simpleString() : type.typeName();
      throw new UnsupportedException("computing on the type " + name + " is not native");
    }
    return SparkTypes.primitive(type.typeName(), type);
  }

  /** Translates a constant in an expression, or throws {@link UnsupportedException}. */
  static Expr.Constant constant(DataType type, @Nullable Object value) {
    PrimitiveType primitive = typeOf(type);
    if (type instanceof DecimalType decimal && value != null) {
      BigDecimal number = ((Decimal) value).toJavaBigDecimal();
      if (number.scale() > decimal.scale()
          || number.setScale(decimal.scale(), RoundingMode.UNNECESSARY).precision()
              > decimal.precision()) {
        throw new UnsupportedException("a decimal does not fit its own type");
      }
    }
    return new Expr.Constant(literal(type, value), primitive);
  }

  /** The literal for a primitive {@code value} of {@code type}. */
  public static Literal literal(DataType type, @Nullable Object value) {
    return value == null ? new Literal.Null() : new Literal.Value(Bytes.of(serialize(type, value)));
  }

  /** The inverse of {@link #literal}, for a value that is not null. */
  public static Object valueOf(DataType type, Bytes serialized) {
    byte[] bytes = serialized.toArray();
    if (type instanceof DecimalType decimal) {
      BigDecimal number = new BigDecimal(new BigInteger(bytes), decimal.scale());
      return Decimal.apply(number, decimal.precision(), decimal.scale());
    }
    ByteBuffer number = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    return switch (type.typeName()) {
      case "boolean" -> bytes[0] != 0;
      case "byte" -> number.get();
      case "short" -> number.getShort();
      case "integer", "date" -> number.getInt();
      case "long", "timestamp", "timestamp_ntz" -> number.getLong();
      case "float" -> number.getFloat();
      case "double" -> number.getDouble();
      case "binary" -> bytes;
      default -> UTF8String.fromBytes(bytes);
    };
  }

  private static byte[] serialize(DataType type, Object value) {
    if (value instanceof byte[] bytes) {
      return bytes;
    } else if (value instanceof UTF8String text) {
      return text.getBytes();
    } else if (value instanceof Decimal decimal) {
      int scale = ((DecimalType) type).scale();
      return decimal
          .toJavaBigDecimal()
          .setScale(scale, RoundingMode.UNNECESSARY)
          .unscaledValue()
          .toByteArray();
    } else if (value instanceof Boolean flag) {
      return new byte[] {(byte) (flag ? 1 : 0)};
    }
    boolean isWide = value instanceof Long || value instanceof Double;
    ByteBuffer bytes = ByteBuffer.allocate(isWide ? 8 : 4).order(ByteOrder.LITTLE_ENDIAN);
    if (value instanceof Float number) {
      bytes.putFloat(number);
    } else if (value instanceof Double number) {
      bytes.putDouble(number);
    } else if (value instanceof Long number) {
      bytes.putLong(number);
    } else {
      bytes.putInt(((Number) value).intValue());
    }
    return bytes.array();
  }
}
