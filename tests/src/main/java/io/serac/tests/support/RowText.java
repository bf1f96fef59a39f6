package io.serac.tests.support;

import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;

/**
 * Prints a row so that two rows print alike only if they are the same: {@code 1, 'caf\xc3\xa9',
 * -0.0, NaN, x'00ff', [1, null], ('struct', 2), {'key': 3}}.
 *
 * <p>It reads Spark's internal rows, because the public ones replace invalid UTF-8.
 */
final class RowText {
  private RowText() {}

  static String of(InternalRow row, StructType type) {
    return join(type.size(), i -> value(row, i, type.fields()[i].dataType()));
  }

  private static String value(SpecializedGetters values, int index, DataType type) {
    if (values.isNullAt(index)) {
      return "null";
    } else if (type instanceof StringType) {
      return quote(values.getUTF8String(index).getBytes());
    } else if (type instanceof BinaryType || type.typeName().equals("variant")) {
      // Collected rows hold a variant as one run of bytes, and Spark 3.5 has no class for it.
      return "x'" + HexFormat.of().formatHex(values.getBinary(index)) + "'";
    } else if (type instanceof DecimalType decimal) {
      return values
          .getDecimal(index, decimal.precision(), decimal.scale())
          .toJavaBigDecimal()
          .toPlainString();
    } else if (type instanceof DateType) {
      return LocalDate.ofEpochDay(values.getInt(index)).toString();
    } else if (type instanceof TimestampType || type instanceof TimestampNTZType) {
      return Instant.EPOCH.plus(values.getLong(index), ChronoUnit.MICROS).toString();
    } else if (type instanceof StructType struct) {
      return "(" + of(values.getStruct(index, struct.size()), struct) + ")";
    } else if (type instanceof ArrayType array) {
      ArrayData items = values.getArray(index);
      return "[" + join(items.numElements(), i -> value(items, i, array.elementType())) + "]";
    } else if (type instanceof MapType map) {
      return "{" + entries(values.getMap(index), map) + "}";
    }
    return values.get(index, type).toString();
  }

  private static String entries(MapData map, MapType type) {
    return join(
        map.numElements(),
        i ->
            value(map.keyArray(), i, type.keyType())
                + ": "
                + value(map.valueArray(), i, type.valueType()));
  }

  private static String quote(byte[] bytes) {
    StringBuilder text = new StringBuilder("'");
    for (byte b : bytes) {
      if (b >= ' ' && b <= '~' && b != '\'' && b != '\\') {
        text.append((char) b);
      } else {
        text.append("\\x").append(HexFormat.of().toHexDigits(b));
      }
    }
    return text.append('\'').toString();
  }

  private static String join(int count, IntFunction<String> item) {
    return IntStream.range(0, count).mapToObj(item).collect(Collectors.joining(", "));
  }
}
