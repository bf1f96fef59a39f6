package io.serac.tests.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.HexFormat;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.ByteBuffers;

/** Spells a generic Iceberg value as a Spark SQL constant of exactly its type. */
public final class SqlLiterals {
  private SqlLiterals() {}

  public static String of(Object value, Type type) {
    String source =
        switch (type.typeId()) {
          case STRING -> hex(value.toString().getBytes(UTF_8));
          case BINARY -> hex(ByteBuffers.toByteArray((ByteBuffer) value));
          case FIXED -> hex((byte[]) value);
          case DECIMAL -> quote(((BigDecimal) value).toPlainString());
          case TIMESTAMP ->
              quote(DateTimeFormatter.ISO_LOCAL_DATE_TIME.format((TemporalAccessor) value));
          default -> quote(value.toString());
        };
    return "cast(" + source + " AS " + SparkSchemaUtil.convert(type).sql() + ")";
  }

  private static String hex(byte[] bytes) {
    return "x" + quote(HexFormat.of().formatHex(bytes));
  }

  private static String quote(String text) {
    return "'" + text + "'";
  }
}
