package io.serac.tests.support;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Every primitive Iceberg type that Spark can read, with a decimal of each storage width. */
public final class Primitives {
  public static final List<Type> TYPES =
      List.of(
          Types.BooleanType.get(),
          Types.IntegerType.get(),
          Types.LongType.get(),
          Types.FloatType.get(),
          Types.DoubleType.get(),
          Types.DateType.get(),
          Types.TimestampType.withZone(),
          Types.TimestampType.withoutZone(),
          Types.StringType.get(),
          Types.UUIDType.get(),
          Types.FixedType.ofLength(5),
          Types.BinaryType.get(),
          Types.DecimalType.of(9, 2),
          Types.DecimalType.of(18, 4),
          Types.DecimalType.of(21, 0),
          Types.DecimalType.of(38, 10));

  private Primitives() {}

  /** An optional column of each type, named like {@code c_decimal_9_2}. */
  public static Schema schema() {
    return new Schema(
        IntStream.range(0, TYPES.size())
            .mapToObj(
                i -> Types.NestedField.optional(i + 1, columnName(TYPES.get(i)), TYPES.get(i)))
            .toList());
  }

  public static String columnName(Type type) {
    return "c_" + String.join("_", type.toString().split("\\W+"));
  }
}
