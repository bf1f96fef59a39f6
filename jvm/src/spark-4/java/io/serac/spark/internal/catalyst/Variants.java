package io.serac.spark.internal.catalyst;

import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.expressions.variant.ArrayExtraction;
import org.apache.spark.sql.catalyst.expressions.variant.ObjectExtraction;
import org.apache.spark.sql.catalyst.expressions.variant.VariantCastArgs;
import org.apache.spark.sql.catalyst.expressions.variant.VariantGet;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.execution.datasources.VariantMetadata;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.unsafe.types.VariantVal;
import scala.Option;

/** Reads the variant values of Spark 4. */
public final class Variants {
  private Variants() {}

  /** A variant as a struct of its value and its metadata. */
  public static SpecializedGetters parts(SpecializedGetters row, int ordinal) {
    VariantVal variant = row.getVariant(ordinal);
    return new GenericInternalRow(new Object[] {variant.getValue(), variant.getMetadata()});
  }

  public static DataType type() {
    return DataTypes.VariantType;
  }

  /** The keys and indexes of the path that Spark pushed into a scan as {@code field}. */
  public static List<Object> path(StructField field) {
    return Arrays.stream(VariantMetadata.fromMetadata(field.metadata()).parsedPath())
        .<Object>map(
            step ->
                step instanceof ObjectExtraction object
                    ? object.key()
                    : ((ArrayExtraction) step).index())
        .toList();
  }

  /** Casts a variant as the {@code variant_get} that Spark pushed into a scan as {@code field}. */
  public static UnaryOperator<Object> cast(StructField field) {
    VariantMetadata pushed = VariantMetadata.fromMetadata(field.metadata());
    VariantCastArgs options =
        new VariantCastArgs(
            pushed.failOnError(),
            Option.apply(pushed.timeZoneId()),
            DateTimeUtils.getZoneId(pushed.timeZoneId()));
    return variant -> VariantGet.cast((VariantVal) variant, field.dataType(), options);
  }
}
