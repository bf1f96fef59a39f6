package io.serac.spark.internal.files;

import io.serac.spark.internal.catalyst.Variants;
import io.serac.spark.internal.read.RowBatcher;
import io.serac.spark.internal.spec.Field;
import io.serac.spark.internal.spec.FieldType;
import io.serac.spark.internal.spec.VariantRules.PathStep;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * Reads the variants that Spark pushed into a file scan. Spark asks for such a column as a struct,
 * with a field for each {@code variant_get} of the query.
 *
 * <p>The native reader finds the value at each field's path, and returns it as a pair: cast to the
 * field's type if that cast is certain, and otherwise as a variant, which Spark's own code casts.
 */
final class PushedVariants {
  private static final String PATH_KEY = "__VARIANT_METADATA_KEY";
  private static final int EXACT = 0;
  private static final int OTHER = 1;

  private PushedVariants() {}

  /** Whether {@code type} is a pushed variant, or a struct with one in it. */
  static boolean areIn(DataType type) {
    return type instanceof StructType struct
        && Arrays.stream(struct.fields())
            .anyMatch(field -> isPath(field) || areIn(field.dataType()));
  }

  private static boolean isPath(StructField field) {
    return field.metadata().contains(PATH_KEY);
  }

  /** {@code schema} as the native reader returns it, with a pair for each path. */
  static StructType nativeSchema(StructType schema) {
    return new StructType(
        Arrays.stream(schema.fields())
            .map(PushedVariants::nativeField)
            .toArray(StructField[]::new));
  }

  private static StructField nativeField(StructField field) {
    DataType type = field.dataType();
    if (isPath(field)) {
      DataType exact = isPrimitive(type) ? type : DataTypes.NullType;
      type = new StructType().add("exact", exact).add("other", Variants.type());
    } else if (type instanceof StructType struct) {
      type = nativeSchema(struct);
    }
    return new StructField(field.name(), type, field.nullable(), field.metadata());
  }

  private static boolean isPrimitive(DataType type) {
    return type instanceof AtomicType && !type.equals(Variants.type());
  }

  /** The paths in {@code schema}, by the ids that they have in {@code fields}. */
  static Map<Integer, List<PathStep>> paths(StructType schema, List<Field> fields) {
    Map<Integer, List<PathStep>> paths = new HashMap<>();
    for (int index = 0; index < schema.size(); index++) {
      StructField field = schema.fields()[index];
      if (isPath(field)) {
        paths.put(
            fields.get(index).id(),
            Variants.path(field).stream().map(PushedVariants::step).toList());
      } else if (field.dataType() instanceof StructType struct
          && fields.get(index).type() instanceof FieldType.Struct children) {
        paths.putAll(paths(struct, children.fields()));
      }
    }
    return paths;
  }

  private static PathStep step(Object step) {
    return step instanceof String key ? new PathStep.Key(key) : new PathStep.Index((Integer) step);
  }

  /** Turns a batch of the {@link #nativeSchema} into one of {@code schema}. */
  static ColumnarBatch finish(ColumnarBatch batch, StructType schema) {
    return new ColumnarBatch(finish(batch::column, schema, batch.numRows()), batch.numRows());
  }

  private static ColumnVector[] finish(
      IntFunction<ColumnVector> columns, StructType schema, int rows) {
    return IntStream.range(0, schema.size())
        .mapToObj(index -> finish(columns.apply(index), schema.fields()[index], rows))
        .toArray(ColumnVector[]::new);
  }

  private static ColumnVector finish(ColumnVector column, StructField field, int rows) {
    if (isPath(field)) {
      return valuesOf(column, field, rows);
    } else if (field.dataType() instanceof StructType struct && areIn(struct)) {
      return new StructVector(struct, column, finish(column::getChild, struct, rows));
    }
    return column;
  }

  private static ColumnVector valuesOf(ColumnVector pair, StructField path, int rows) {
    DataType type = path.dataType();
    ColumnVector exact = pair.getChild(EXACT);
    ColumnVector other = pair.getChild(OTHER);
    if (type.equals(other.dataType())) {
      return other;
    } else if (isPrimitive(type) && IntStream.range(0, rows).allMatch(other::isNullAt)) {
      return exact;
    }
    UnaryOperator<Object> cast = Variants.cast(path);
    return RowBatcher.column(
        type,
        rows,
        row -> {
          if (!other.isNullAt(row)) {
            return cast.apply(pair.getStruct(row).get(OTHER, other.dataType()));
          }
          return exact.isNullAt(row) ? null : pair.getStruct(row).get(EXACT, type);
        });
  }
}
