package io.serac.tests.support;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Seeded values of any Iceberg type, rich in nulls, NaN, signed zeros and extremes. */
public final class RandomValues {
  private static final int EXTREME_ONE_IN = 8;
  private static final int NULL_ONE_IN = 6;
  private static final int LONGEST_COLLECTION = 4;
  private static final LocalDateTime EPOCH = LocalDateTime.of(1970, 1, 1, 0, 0);
  private static final LocalDateTime FIRST_MOMENT = LocalDateTime.of(1, 1, 1, 0, 0);
  private static final LocalDateTime LAST_MOMENT =
      LocalDateTime.of(9999, 12, 31, 23, 59, 59, 999_999_000);

  private final Random random;
  private final int distinct;

  /** Draws from about {@code distinct} values a column: a few keep it dictionary-encoded. */
  public RandomValues(long seed, int distinct) {
    this.random = new Random(seed);
    this.distinct = distinct;
  }

  public List<List<Object>> rows(Schema schema, int count) {
    return Stream.generate(() -> struct(schema.asStruct())).limit(count).toList();
  }

  /** A value that is not null. */
  public Object value(Type type) {
    return switch (type.typeId()) {
      case STRUCT -> struct(type.asStructType());
      case LIST -> list(type.asListType());
      case MAP -> map(type.asMapType());
      default -> primitive(type, new Random(random.nextInt(distinct) * 0x9E3779B97F4A7C15L));
    };
  }

  private List<Object> struct(Types.StructType type) {
    return type.fields().stream().map(this::valueOrNull).toList();
  }

  private List<Object> list(Types.ListType type) {
    List<Object> items = new ArrayList<>();
    for (int left = random.nextInt(LONGEST_COLLECTION + 1); left > 0; left--) {
      items.add(valueOrNull(type.field(type.elementId())));
    }
    return items;
  }

  private Map<Object, Object> map(Types.MapType type) {
    Map<Object, Object> entries = new LinkedHashMap<>();
    for (int left = random.nextInt(LONGEST_COLLECTION + 1); left > 0; left--) {
      entries.put(value(type.keyType()), valueOrNull(type.field(type.valueId())));
    }
    return entries;
  }

  private Object valueOrNull(Types.NestedField field) {
    return field.isOptional() && random.nextInt(NULL_ONE_IN) == 0 ? null : value(field.type());
  }

  private static Object primitive(Type type, Random from) {
    return switch (type.typeId()) {
      case BOOLEAN -> from.nextBoolean();
      case INTEGER ->
          mostly(from, from.nextInt(-999, 999), Integer.MIN_VALUE, Integer.MAX_VALUE, 0);
      case LONG ->
          mostly(from, from.nextLong() >> from.nextInt(64), Long.MIN_VALUE, Long.MAX_VALUE);
      case FLOAT -> (float) floating(from, Float.MIN_VALUE, Float.MAX_VALUE);
      case DOUBLE -> floating(from, Double.MIN_VALUE, Double.MAX_VALUE);
      case DATE -> LocalDate.from(moment(from));
      case TIMESTAMP ->
          ((Types.TimestampType) type).shouldAdjustToUTC()
              ? moment(from).atOffset(ZoneOffset.UTC)
              : moment(from);
      case STRING -> string(from);
      case UUID -> new UUID(from.nextLong(), from.nextLong());
      case FIXED -> bytes(from, ((Types.FixedType) type).length());
      case BINARY -> ByteBuffer.wrap(bytes(from, from.nextInt(20)));
      case DECIMAL -> decimal(from, (Types.DecimalType) type);
      default -> throw new IllegalArgumentException("No random values of type " + type);
    };
  }

  private static double floating(Random from, double tiniest, double largest) {
    double infinity = Double.POSITIVE_INFINITY;
    double usual = from.nextInt(-999, 999) / 8.0;
    return mostly(from, usual, Double.NaN, -0.0, 0.0, infinity, -infinity, tiniest, -largest);
  }

  private static LocalDateTime moment(Random from) {
    long century = ChronoUnit.CENTURIES.getDuration().toSeconds() * 1_000_000;
    LocalDateTime usual = EPOCH.plus(from.nextLong(-century, century), ChronoUnit.MICROS);
    return mostly(from, usual, FIRST_MOMENT, LAST_MOMENT, EPOCH.minusNanos(1000));
  }

  private static String string(Random from) {
    StringBuilder usual = new StringBuilder();
    from.ints(from.nextInt(1, 24), 'a', 'e').forEach(usual::appendCodePoint);
    return mostly(
        from, usual.toString(), "", "\0", "névé", "氷河", "🏔" + usual, "z".repeat(300) + usual);
  }

  private static BigDecimal decimal(Random from, Types.DecimalType type) {
    BigInteger largest = BigInteger.TEN.pow(type.precision()).subtract(BigInteger.ONE);
    BigInteger usual = new BigInteger(from.nextInt(largest.bitLength()), from);
    BigInteger magnitude = mostly(from, usual, largest, BigInteger.ZERO);
    return new BigDecimal(from.nextBoolean() ? magnitude : magnitude.negate(), type.scale());
  }

  private static byte[] bytes(Random from, int length) {
    byte[] bytes = new byte[length];
    from.nextBytes(bytes);
    return bytes;
  }

  @SafeVarargs
  private static <T> T mostly(Random from, T usual, T... extremes) {
    return from.nextInt(EXTREME_ONE_IN) == 0 ? extremes[from.nextInt(extremes.length)] : usual;
  }
}
