package io.serac.spark.internal.expression;

import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.spec.Field;
import io.serac.spark.internal.spec.FieldType;
import io.serac.spark.internal.spec.PrimitiveType;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Translates Spark's types into fields. Splits name a field by an id, and Spark's columns need not
 * have one, so each field is numbered here.
 */
public final class SparkTypes {
  private static final String FIELD_ID = "parquet.field.id";

  private final boolean usesFieldIds;
  private final boolean writes;
  private int nextId;

  private SparkTypes(boolean usesFieldIds, boolean writes) {
    this.writes = writes;
    this.usesFieldIds = usesFieldIds;
  }

  /**
   * Translates the columns of {@code physical}, a schema with the names that the data files use.
   *
   * @param usesFieldIds whether Spark matches a column by its Parquet field id, if the column has
   *     one
   */
  public static List<Field> fields(StructType physical, boolean usesFieldIds) {
    return new SparkTypes(usesFieldIds, false).structFields(physical, 0);
  }

  /** The same for a new file, in which a field is required if it cannot be null. */
  public static List<Field> fieldsToWrite(StructType physical, boolean usesFieldIds) {
    return new SparkTypes(usesFieldIds, true).structFields(physical, 0);
  }

  /** A schema with a nullable column for each expression. */
  public static StructType schemaOf(List<? extends Expression> expressions) {
    return new StructType(
        expressions.stream()
            .map(value -> DataTypes.createStructField(value.prettyName(), value.dataType(), true))
            .toArray(StructField[]::new));
  }

  private List<Field> structFields(StructType struct, int depth) {
    List<Field> fields = new ArrayList<>();
    for (StructField field : struct.fields()) {
      fields.add(field(field, depth));
    }
    return fields;
  }

  private Field field(StructField field, int depth) {
    Metadata metadata = field.metadata();
    Field.checkDepth(depth);
    // If a file lacks a column that has a default value, Spark's reader must read that file, since
    // it knows the value.
    boolean mustBeStored = metadata.contains("EXISTS_DEFAULT");
    Integer storedId =
        usesFieldIds && metadata.contains(FIELD_ID)
            ? Math.toIntExact(metadata.getLong(FIELD_ID))
            : null;
    return new Field(
        nextId++,
        field.name(),
        writes ? !field.nullable() : mustBeStored,
        type(field.name(), field.dataType(), depth + 1),
        null,
        storedId);
  }

  private FieldType type(String name, DataType type, int depth) {
    if (type instanceof StructType struct) {
      return new FieldType.Struct(structFields(struct, depth));
    } else if (type instanceof ArrayType list) {
      return new FieldType.List(
          part(name, "element", list.elementType(), list.containsNull(), depth));
    } else if (type instanceof MapType map) {
      return new FieldType.Map(
          List.of(
              part(name, "key", map.keyType(), false, depth),
              part(name, "value", map.valueType(), map.valueContainsNull(), depth)));
    }
    return switch (type.typeName()) {
      case "variant" -> new FieldType.Variant();
      case "void" -> new FieldType.Unknown();
      default -> new FieldType.Primitive(primitive(name, type));
    };
  }

  /** A file names a part of a list or a map by its role. An error about a read names the column. */
  private Field part(String column, String role, DataType type, boolean nullable, int depth) {
    return field(DataTypes.createStructField(writes ? role : column, type, nullable), depth);
  }

  static PrimitiveType primitive(String name, DataType type) {
    if (type instanceof DecimalType decimal) {
      return new PrimitiveType.Decimal(decimal.precision(), decimal.scale());
    } else if (type instanceof StringType) {
      return PrimitiveType.Simple.STRING;
    }
    return switch (type.typeName()) {
      case "boolean" -> PrimitiveType.Simple.BOOLEAN;
      case "byte" -> PrimitiveType.Simple.BYTE;
      case "short" -> PrimitiveType.Simple.SHORT;
      case "integer" -> PrimitiveType.Simple.INT;
      case "long" -> PrimitiveType.Simple.LONG;
      case "float" -> PrimitiveType.Simple.FLOAT;
      case "double" -> PrimitiveType.Simple.DOUBLE;
      case "date" -> PrimitiveType.Simple.DATE;
      case "binary" -> PrimitiveType.Simple.BINARY;
      case "timestamp" -> new PrimitiveType.Timestamp(true);
      case "timestamp_ntz" -> new PrimitiveType.Timestamp(false);
      default ->
          throw new UnsupportedException("column " + name + " has type " + type.simpleString());
    };
  }
}
