package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.spark.internal.bridge.SinkFile;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.iceberg.IcebergTypes;
import io.serac.spark.internal.iceberg.write.PartitionTransforms;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.FileResult;
import io.serac.spark.internal.spec.Literal;
import io.serac.spark.internal.spec.ParquetOptions;
import io.serac.spark.internal.spec.Partition;
import io.serac.spark.internal.spec.WriteSpec;
import io.serac.spark.internal.write.RowWriter;
import io.serac.spark.internal.write.TableFiles;
import io.serac.tests.support.Spark;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The native writer's partition values are those of Iceberg's own transforms, for every type. The
 * values are seeded by {@code -Dserac.seed}, and {@code -Dserac.rounds} multiplies their number.
 */
class TransformsTest {
  private static final int ROWS = 1500 * Integer.getInteger("serac.rounds", 1);
  private static final long SEED = Long.getLong("serac.seed", 1);

  private static final List<String> TRANSFORMS =
      List.of(
          "identity",
          "void",
          "year",
          "month",
          "day",
          "hour",
          "bucket[7]",
          "bucket[2147483647]",
          "truncate[1]",
          "truncate[3]",
          "truncate[1000]",
          "truncate[2147483647]");

  /** The bytes at which the rules of UTF-8 change, from which invalid text is likely. */
  private static final int[] EDGE_BYTES = {
    0, 'a', 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC2, 0xE0, 0xE1, 0xED, 0xEF, 0xF0,
    0xF4, 0xF5
  };

  private final Random random = new Random(SEED);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "boolean",
        "int",
        "long",
        "float",
        "double",
        "date",
        "timestamp",
        "timestamptz",
        "string",
        "uuid",
        "binary",
        "fixed[3]",
        "decimal(9,2)",
        "decimal(18,0)",
        "decimal(38,10)"
      })
  void everyTransformOf(String typeName) throws IOException {
    Type type = Types.fromPrimitiveString(typeName);
    List<Transform<?, ?>> transforms = new ArrayList<>();
    TRANSFORMS.stream()
        .map(Transforms::fromString)
        .filter(t -> t.canTransform(type))
        .forEach(transforms::add);
    List<Object> values =
        Stream.generate(() -> random.nextInt(20) == 0 ? null : value(type)).limit(ROWS).toList();

    List<Partition> partitions = partitionsOf(type, transforms, values);

    assertThat(partitions).hasSize(ROWS);
    for (int row = 0; row < ROWS; row++) {
      Object source = asIcebergSees(type, values.get(row));
      for (int field = 0; field < transforms.size(); field++) {
        Transform<?, ?> transform = transforms.get(field);
        Literal found = partitions.get(row).values().get(field);
        assertThat(IcebergTypes.value(transform.getResultType(type), found))
            .as("%s of %s, in row %d with seed %d", transform, source, row, SEED)
            .isEqualTo(apply(transform, type, source));
      }
    }
  }

  @SuppressWarnings("unchecked")
  private static Object apply(Transform<?, ?> transform, Type type, Object source) {
    Object value = ((Transform<Object, ?>) transform).bind(type).apply(source);
    return value instanceof CharSequence text ? text.toString() : value;
  }

  private static Object asIcebergSees(Type type, Object value) {
    if (value instanceof UTF8String text) {
      return type instanceof Types.UUIDType ? UUID.fromString(text.toString()) : text.toString();
    } else if (value instanceof Decimal decimal) {
      return decimal.toJavaBigDecimal();
    }
    return value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
  }

  /** A value in Spark's internal form, which is often at an edge of its type or of a time unit. */
  private Object value(Type type) {
    long day = LocalDate.of(random.nextInt(1500, 2500), random.nextInt(1, 13), 1).toEpochDay();
    long hour = day * 24 + (random.nextBoolean() ? 0 : random.nextInt(1000));
    long nearHour = (hour * 3600 + random.nextInt(-1, 2)) * 1_000_000 + random.nextInt(-2, 2);
    return switch (type.typeId()) {
      case BOOLEAN -> random.nextBoolean();
      case INTEGER -> (int) number(Integer.SIZE);
      case LONG -> number(Long.SIZE);
      case FLOAT -> Float.intBitsToFloat((int) number(Integer.SIZE));
      case DOUBLE -> Double.longBitsToDouble(number(Long.SIZE));
      case DATE ->
          (int) (random.nextBoolean() ? number(Integer.SIZE) : day + random.nextInt(-1, 2));
      case TIMESTAMP -> random.nextBoolean() ? number(Long.SIZE) : nearHour;
      case STRING -> UTF8String.fromBytes(bytes(random.nextInt(9)));
      case UUID -> UTF8String.fromString(new UUID(number(Long.SIZE), number(Long.SIZE)).toString());
      case BINARY -> bytes(random.nextInt(9));
      case FIXED -> bytes(3);
      default -> decimal((Types.DecimalType) type);
    };
  }

  private long number(int bits) {
    long least = Long.MIN_VALUE >> (Long.SIZE - bits);
    return switch (random.nextInt(6)) {
      case 0 -> least + random.nextInt(3);
      case 1 -> ~least - random.nextInt(3);
      default -> random.nextLong() >> random.nextInt(Long.SIZE - bits, Long.SIZE);
    };
  }

  private byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    for (int index = 0; index < length; index++) {
      bytes[index] = (byte) EDGE_BYTES[random.nextInt(EDGE_BYTES.length)];
    }
    return bytes;
  }

  private Decimal decimal(Types.DecimalType type) {
    BigInteger size =
        new BigInteger(random.nextInt(128), random)
            .min(BigInteger.TEN.pow(type.precision()).subtract(BigInteger.ONE));
    BigDecimal number = new BigDecimal(random.nextBoolean() ? size : size.negate(), type.scale());
    return Decimal.apply(number, type.precision(), type.scale());
  }

  /** The row's number is a last partition field, so that each row gets a file of its own. */
  private static List<Partition> partitionsOf(
      Type type, List<Transform<?, ?>> transforms, List<Object> values) throws IOException {
    Schema schema =
        new Schema(
            Types.NestedField.optional(1, "value", type),
            Types.NestedField.required(2, "row", Types.IntegerType.get()));
    List<WriteSpec.PartitionField> partitioning = new ArrayList<>();
    transforms.forEach(
        transform ->
            partitioning.add(new WriteSpec.PartitionField(1, PartitionTransforms.of(transform))));
    partitioning.add(new WriteSpec.PartitionField(2, WriteSpec.Transform.Simple.IDENTITY));
    var plain = new ParquetOptions.ColumnOptions(false, false, null);
    var parquet =
        new ParquetOptions(
            ParquetOptions.Codec.Simple.UNCOMPRESSED,
            ParquetOptions.PageVersion.V1,
            1000,
            1,
            1,
            1000,
            1,
            1,
            Map.of(),
            plain,
            Map.of());
    WriteSpec spec =
        new WriteSpec(IcebergTypes.fields(schema.columns()), partitioning, false, 1000, parquet);

    try (RowWriter<Partition> writer =
        new RowWriter<>(
            Encoded.of(spec),
            SparkSchemaUtil.convert(schema),
            new Partitions(new ArrayList<>()),
            Settings.of(Spark.session()))) {
      for (int row = 0; row < values.size(); row++) {
        writer.write(null, new GenericInternalRow(new Object[] {values.get(row), row}));
      }
      return writer.finish();
    }
  }

  /** Keeps each file's partition, and none of its bytes. */
  private record Partitions(List<Partition> finished) implements TableFiles<Partition>, SinkFile {
    @Override
    public SinkFile create(Partition partition, int openFiles) {
      return this;
    }

    @Override
    public void add(FileResult file) {
      finished.add(file.partition());
    }

    @Override
    public RuntimeException notClustered(Partition partition) {
      return new IllegalStateException(partition + " came again");
    }

    @Override
    public void discard() {}

    @Override
    public String location() {
      return "nowhere";
    }

    @Override
    public void write(ByteBuffer source) {}
  }
}
