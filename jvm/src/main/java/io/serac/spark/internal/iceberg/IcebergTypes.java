package io.serac.spark.internal.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.spec.Bytes;
import io.serac.spark.internal.spec.Field;
import io.serac.spark.internal.spec.FieldType;
import io.serac.spark.internal.spec.Literal;
import io.serac.spark.internal.spec.PrimitiveType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** Translates between Iceberg's types and values, and the fields and literals of specs. */
public final class IcebergTypes {
  private final UnaryOperator<String> naming;

  private IcebergTypes(UnaryOperator<String> naming) {
    this.naming = naming;
  }

  public static boolean hasVariants(Schema schema) {
    return TypeUtil.find(schema, Type::isVariantType) != null;
  }

  /** Translates fields for a read, keeping their names. */
  public static List<Field> fields(List<NestedField> fields) {
    return new IcebergTypes(UnaryOperator.identity()).fields(fields, 0);
  }

  /**
   * Translates fields for a write. Names are made valid for Avro, as Iceberg does in the files it
   * writes.
   */
  public static List<Field> storedFields(List<NestedField> fields) {
    return new IcebergTypes(AvroSchemaUtil::makeCompatibleName).fields(fields, 0);
  }

  private List<Field> fields(List<NestedField> fields, int depth) {
    List<Field> translated = new ArrayList<>();
    for (NestedField field : fields) {
      Field.checkDepth(depth);
      FieldType type = type(field, depth + 1);
      Object initial = field.initialDefault();
      translated.add(
          new Field(
              field.fieldId(),
              naming.apply(field.name()),
              field.isRequired(),
              type,
              initial == null ? null : literal(field.type(), initial),
              null));
    }
    return translated;
  }

  private FieldType type(NestedField field, int depth) {
    Type type = field.type();
    return switch (type.typeId()) {
      case STRUCT -> new FieldType.Struct(fields(type.asStructType().fields(), depth));
      case LIST -> new FieldType.List(fields(type.asListType().fields(), depth).get(0));
      case MAP -> new FieldType.Map(fields(type.asMapType().fields(), depth));
      case VARIANT -> new FieldType.Variant();
      case UNKNOWN -> new FieldType.Unknown();
      default -> new FieldType.Primitive(primitive(field));
    };
  }

  private static PrimitiveType primitive(NestedField field) {
    Type type = field.type();
    if (type instanceof Types.DecimalType decimal) {
      return new PrimitiveType.Decimal(decimal.precision(), decimal.scale());
    }
    return switch (type.typeId()) {
      case BOOLEAN -> PrimitiveType.Simple.BOOLEAN;
      case INTEGER -> PrimitiveType.Simple.INT;
      case DATE -> PrimitiveType.Simple.DATE;
      case LONG -> PrimitiveType.Simple.LONG;
      case TIME -> PrimitiveType.Simple.TIME;
      case TIMESTAMP_NANO -> PrimitiveType.Simple.TIMESTAMP_NANOS;
      case FLOAT -> PrimitiveType.Simple.FLOAT;
      case DOUBLE -> PrimitiveType.Simple.DOUBLE;
      case TIMESTAMP -> new PrimitiveType.Timestamp(type.equals(Types.TimestampType.withZone()));
      case STRING -> PrimitiveType.Simple.STRING;
      case BINARY -> PrimitiveType.Simple.BINARY;
      case FIXED -> new PrimitiveType.Fixed(((Types.FixedType) type).length());
      case UUID -> PrimitiveType.Simple.UUID;
      default -> throw new UnsupportedException("column " + field.name() + " has type " + type);
    };
  }

  /**
   * Translates a value in Iceberg's internal representation into a literal. A number is converted
   * to {@code type}, since it may have been stored before the column's type was promoted.
   */
  public static Literal literal(Type type, @Nullable Object value) {
    if (value == null) {
      return new Literal.Null();
    } else if (value instanceof StructLike struct) {
      List<Literal> values = new ArrayList<>();
      for (NestedField field : type.asStructType().fields()) {
        values.add(literal(field.type(), struct.get(values.size(), Object.class)));
      }
      return new Literal.Struct(values);
    }
    return new Literal.Value(Bytes.of(serialize(type, value)));
  }

  /** Translates a primitive literal back into Iceberg's internal representation. */
  public static @Nullable Object value(Type type, Literal literal) {
    if (!(literal instanceof Literal.Value present)) {
      return null;
    }
    Object value = Conversions.fromByteBuffer(type, ByteBuffer.wrap(present.bytes().toArray()));
    return value instanceof CharSequence text ? text.toString() : value;
  }

  private static byte[] serialize(Type type, Object value) {
    if (value instanceof byte[] bytes) {
      return bytes;
    } else if (value instanceof CharSequence text) {
      return text.toString().getBytes(UTF_8);
    } else if (value instanceof ByteBuffer bytes) {
      return ByteBuffers.toByteArray(bytes);
    }
    Object typed =
        switch (type.typeId()) {
          case INTEGER -> Integer.valueOf(((Number) value).intValue());
          case LONG -> Long.valueOf(((Number) value).longValue());
          case FLOAT -> Float.valueOf(((Number) value).floatValue());
          case DOUBLE -> Double.valueOf(((Number) value).doubleValue());
          default -> value;
        };
    if (!type.isPrimitiveType() || !type.typeId().javaClass().isInstance(typed)) {
      throw new UnsupportedException(
          "a constant of type " + type + " is a " + value.getClass().getName());
    }
    return ByteBuffers.toByteArray(Conversions.toByteBuffer(type, typed));
  }
}
