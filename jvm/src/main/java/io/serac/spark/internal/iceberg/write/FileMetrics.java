package io.serac.spark.internal.iceberg.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.MetricsModes;
import org.apache.iceberg.MetricsModes.MetricsMode;
import org.apache.iceberg.MetricsUtil;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.util.BinaryUtil;
import org.apache.iceberg.util.UnicodeUtil;

/** Cuts the native writer's counts and bounds down to what the table's metrics modes ask for. */
final class FileMetrics {
  private final DataPlan plan;
  private final MetricsConfig config;

  FileMetrics(Table table, DataPlan plan) {
    this.plan = plan;
    this.config = MetricsConfig.forTable(table);
  }

  Metrics of(JsonNode report) {
    Schema schema = plan.schema();
    Map<Integer, Long> sizes = new HashMap<>();
    Map<Integer, Long> values = new HashMap<>();
    Map<Integer, Long> nulls = new HashMap<>();
    Map<Integer, Long> nans = new HashMap<>();
    Map<Integer, ByteBuffer> lower = new HashMap<>();
    Map<Integer, ByteBuffer> upper = new HashMap<>();
    for (JsonNode column : report.required("columns")) {
      int id = column.required("id").asInt();
      Type type = schema.findType(id);
      MetricsMode mode = MetricsUtil.metricsMode(schema, config, id);
      if (mode instanceof MetricsModes.None) {
        continue;
      }
      if (type.isPrimitiveType()) {
        sizes.put(id, column.required("size").asLong());
      }
      boolean isFloat = type.typeId() == TypeID.FLOAT || type.typeId() == TypeID.DOUBLE;
      boolean isInList = schema.accessorForField(id) == null;
      // Iceberg counts floats itself, and takes the rest from Parquet's statistics.
      if (isInList || !(isFloat || plan.hasStatistics(id))) {
        continue;
      }
      values.put(id, column.required("values").asLong());
      nulls.put(id, column.required("nulls").asLong());
      if (isFloat) {
        nans.put(id, column.required("nans").asLong());
      }
      JsonNode bounds = column.required("bounds");
      if (bounds.isArray() && type.isPrimitiveType() && !(mode instanceof MetricsModes.Counts)) {
        int length =
            mode instanceof MetricsModes.Truncate truncate ? truncate.length() : Integer.MAX_VALUE;
        bound(type, bounds.get(0), length, Side.LOWER).ifPresent(bound -> lower.put(id, bound));
        bound(type, bounds.get(1), length, Side.UPPER).ifPresent(bound -> upper.put(id, bound));
      }
    }
    return new Metrics(report.required("rows").asLong(), sizes, values, nulls, nans, lower, upper);
  }

  private enum Side {
    LOWER,
    UPPER
  }

  /** There is none if the upper bound cannot be cut short, or a string is not UTF-8. */
  private static Optional<ByteBuffer> bound(Type type, JsonNode hex, int length, Side side) {
    byte[] bytes = HexFormat.of().parseHex(hex.asText());
    ByteBuffer whole = ByteBuffer.wrap(bytes);
    if (type.typeId() == TypeID.STRING) {
      String text = new String(bytes, UTF_8);
      Literal<CharSequence> value = Literal.of(text);
      return Optional.ofNullable(
              side == Side.LOWER
                  ? UnicodeUtil.truncateStringMin(value, length)
                  : UnicodeUtil.truncateStringMax(value, length))
          .filter(bound -> ByteBuffer.wrap(text.getBytes(UTF_8)).equals(whole))
          .map(Literal::toByteBuffer);
    } else if (type.typeId() == TypeID.BINARY) {
      Literal<ByteBuffer> value = Literal.of(whole);
      return Optional.ofNullable(
              side == Side.LOWER
                  ? BinaryUtil.truncateBinaryMin(value, length)
                  : BinaryUtil.truncateBinaryMax(value, length))
          .map(Literal::toByteBuffer);
    } else if (type.typeId() == TypeID.DECIMAL) {
      // In the fewest bytes.
      return Optional.of(Conversions.toByteBuffer(type, Conversions.fromByteBuffer(type, whole)));
    }
    return Optional.of(whole);
  }
}
