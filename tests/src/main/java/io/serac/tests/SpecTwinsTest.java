package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.serac.spark.internal.spec.AggregateSpec;
import io.serac.spark.internal.spec.AggregateSpec.Buffer;
import io.serac.spark.internal.spec.Bytes;
import io.serac.spark.internal.spec.Delete;
import io.serac.spark.internal.spec.Delete.DeltaSource;
import io.serac.spark.internal.spec.Expr;
import io.serac.spark.internal.spec.Field;
import io.serac.spark.internal.spec.FieldType;
import io.serac.spark.internal.spec.FileRef;
import io.serac.spark.internal.spec.FileResult;
import io.serac.spark.internal.spec.FilterSpec;
import io.serac.spark.internal.spec.Function;
import io.serac.spark.internal.spec.Generated;
import io.serac.spark.internal.spec.KeySample;
import io.serac.spark.internal.spec.KeyedSpec;
import io.serac.spark.internal.spec.Literal;
import io.serac.spark.internal.spec.ParquetOptions;
import io.serac.spark.internal.spec.ParquetOptions.Codec;
import io.serac.spark.internal.spec.ParquetOptions.ColumnOptions;
import io.serac.spark.internal.spec.Partition;
import io.serac.spark.internal.spec.PrimitiveType;
import io.serac.spark.internal.spec.ProjectSpec;
import io.serac.spark.internal.spec.ScanSpec;
import io.serac.spark.internal.spec.ShuffleSpec;
import io.serac.spark.internal.spec.SpecCodec;
import io.serac.spark.internal.spec.SplitSpec;
import io.serac.spark.internal.spec.VariantRules;
import io.serac.spark.internal.spec.VariantRules.PathStep;
import io.serac.spark.internal.spec.VectorsResult;
import io.serac.spark.internal.spec.VectorsSpec;
import io.serac.spark.internal.spec.WriteSpec;
import io.serac.spark.internal.spec.WriteSpec.Transform;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The Java half of the check that specs and results have twins in Rust. The other half is {@code
 * native/core/tests/files/specs.rs}, which decodes the same samples and encodes the same results.
 */
class SpecTwinsTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Literal NULL = new Literal.Null();
  private static final Field LONG = field(1, PrimitiveType.Simple.LONG);
  private static final FileRef DELETES = new FileRef("deletes", 90);
  private static final Delete.ParquetFile DELETE_FILE = new Delete.ParquetFile(DELETES, 8);

  /** The constants of every enum, which the other samples do not all have room for. */
  public record Constants(
      List<PrimitiveType> primitives,
      List<Function> functions,
      List<Function.Comparison> comparisons,
      List<Function.Operator> operators,
      List<Function.EvalMode> modes,
      List<Function.TimePart> parts,
      List<Function.TimeUnit> units,
      List<Transform> transforms,
      List<Codec> codecs) {}

  private static final Map<String, Record> SPECS =
      Map.of(
          "shuffle_by_hash",
          shuffle(new ShuffleSpec.Distribution.Hash(200)),
          "shuffle_by_range",
          shuffle(new ShuffleSpec.Distribution.Range(List.of(new Bytes("01ff")))),
          "scan",
          scan(),
          "filter",
          filter(),
          "aggregate",
          aggregate(),
          "split",
          split(),
          "write",
          write(),
          "vectors",
          vectors(),
          "constants",
          constants());

  private static Field field(int id, FieldType type) {
    return new Field(id, "c" + id, false, type, null, null);
  }

  private static Field field(int id, PrimitiveType type) {
    return field(id, new FieldType.Primitive(type));
  }

  private static Literal value(String hex) {
    return new Literal.Value(new Bytes(hex));
  }

  private static ScanSpec scan() {
    FieldType point = new FieldType.Struct(List.of(field(3, new PrimitiveType.Decimal(9, 2))));
    List<Field> entry =
        List.of(field(7, new PrimitiveType.Fixed(5)), field(8, new FieldType.Variant()));
    List<Field> fields =
        List.of(
            new Field(1, "number", true, LONG.type(), value("0700000000000000"), 11),
            new Field(2, "point", false, point, new Literal.Struct(List.of(NULL)), null),
            field(4, new FieldType.List(field(5, new PrimitiveType.Timestamp(true)))),
            field(6, new FieldType.Map(entry)),
            field(9, new FieldType.Unknown()));
    var unmapped = new ScanSpec.MappedField(null, List.of(), List.of());
    var mapping = List.of(new ScanSpec.MappedField(2, List.of("point", "p"), List.of(unmapped)));
    var rules = new ScanSpec.SparkRules(true, false, true, false, true);
    List<PathStep> path = List.of(new PathStep.Key("a"), new PathStep.Index(2));
    var variants = new VariantRules(true, Map.of(3, path));
    return new ScanSpec("scan-1", fields, 4096, mapping, rules, variants);
  }

  private static FilterSpec filter() {
    var zone = new Function.Zone(List.of(-5L), List.of(3600, 0), 9);
    Stream<Function> functions =
        Stream.of(
            new Function.Compare(Function.Comparison.NULL_SAFE_EQ),
            new Function.In(List.of(value("ff"), NULL)),
            new Function.InLongs(new Bytes("0700000000000000")),
            new Function.Arithmetic(Function.Operator.ADD, Function.EvalMode.ANSI),
            new Function.Cast(Function.EvalMode.TRY),
            new Function.Like("a%", '!'),
            new Function.Extract(Function.TimePart.DAY_OF_WEEK),
            new Function.Truncate(Function.TimeUnit.WEEK, null),
            new Function.ToLocal(zone),
            new Function.ToInstant(zone),
            new Function.XxHash64(42),
            new Function.Interleave(4, 12, 63),
            new Function.MightContain(new Bytes("01")));
    Expr constant = new Expr.Constant(value("61"), PrimitiveType.Simple.STRING);
    return new FilterSpec(
        functions.map(function -> Expr.test(function, List.of())).toList(),
        List.of(Expr.test(Function.Simple.OR, List.of(constant, new Expr.Opaque()))),
        new FilterSpec.Top(
            10, List.of(new FilterSpec.SortKey(new Expr.Column(List.of(1, 0)), true, false))),
        true);
  }

  private static AggregateSpec aggregate() {
    var values = new ProjectSpec(List.of(LONG), List.of(new Expr.Column(List.of(0))), List.of());
    List<Buffer> buffers =
        List.of(
            new Buffer.CountRows(),
            new Buffer.Count(1),
            new Buffer.IsEmpty(2),
            new Buffer.Sum(3, true, false),
            new Buffer.Min(4),
            new Buffer.Max(5));
    return new AggregateSpec(values, List.of(0), buffers, List.of());
  }

  private static SplitSpec split() {
    Map<Integer, Generated> generated =
        Map.of(
            1, new Generated.Constant(NULL),
            2, new Generated.Position(),
            3, new Generated.Deleted(),
            4, new Generated.RowId(500),
            5, new Generated.SequenceNumber(6, 7L));
    Delete.VectorRef vector = new Delete.VectorRef(DELETES, 4, 40, 3);
    List<Delete> deletes =
        List.of(
            new Delete.Vector(vector),
            new Delete.PositionFile(DELETE_FILE),
            new Delete.Equality(
                List.of("[1]", "0"),
                List.of(LONG),
                1,
                List.of(new Delete.EqualityFile(DELETE_FILE, 2))),
            new Delete.AllBut(
                List.of(
                    new Delete.PositionFile(
                        new Delete.ParquetFile(new FileRef("deletes", 90), 8)))),
            new Delete.DeltaVector(new DeltaSource.Empty(), true),
            new Delete.DeltaVector(new DeltaSource.Inline(new Bytes("d1d33964"), 1), false),
            new Delete.DeltaVector(new DeltaSource.Stored(vector), false));
    return new SplitSpec(new FileRef("data.parquet", 1000), 4, 996, generated, deletes, 20L);
  }

  private static WriteSpec write() {
    var columns = Map.of(1, new ColumnOptions(false, true, 64L));
    var defaults = new ColumnOptions(true, false, null);
    var parquet =
        new ParquetOptions(
            new Codec.Zstd(-1),
            ParquetOptions.PageVersion.V2,
            1000,
            100,
            200,
            300,
            400,
            500,
            columns,
            defaults,
            Map.of("key", "value"));
    var partitioning =
        List.of(
            new WriteSpec.PartitionField(1, new Transform.Bucket(16)),
            new WriteSpec.PartitionField(1, new Transform.Truncate(10)));
    return new WriteSpec(
        List.of(LONG),
        partitioning,
        true,
        5_000_000_000L,
        parquet,
        new WriteSpec.SparkFiles(1, 7L, true));
  }

  private static ShuffleSpec shuffle(ShuffleSpec.Distribution distribution) {
    var key = new KeyedSpec.RowKey(0, new Transform.Bucket(16), true, false);
    return new ShuffleSpec(new KeyedSpec(List.of(LONG), 1, List.of(key)), distribution);
  }

  private static VectorsSpec vectors() {
    List<Delete> earlier = List.of(new Delete.PositionFile(DELETE_FILE));
    return new VectorsSpec(
        "write-1", List.of(new VectorsSpec.VectorTarget("data.parquet", earlier)), true);
  }

  private static Constants constants() {
    return new Constants(
        List.of(PrimitiveType.Simple.values()),
        List.of(Function.Simple.values()),
        List.of(Function.Comparison.values()),
        List.of(Function.Operator.values()),
        List.of(Function.EvalMode.values()),
        List.of(Function.TimePart.values()),
        List.of(Function.TimeUnit.values()),
        List.of(Transform.Simple.values()),
        Stream.<Codec>concat(Stream.of(Codec.Simple.values()), Stream.of(new Codec.Gzip(6)))
            .toList());
  }

  private static byte[] sample(String name) throws IOException {
    return Files.readAllBytes(Path.of(System.getProperty("serac.specSamples"), name + ".json"));
  }

  @Test
  void specsEncodeToTheirSamples() throws IOException {
    for (var spec : SPECS.entrySet()) {
      assertThat((Object) JSON.readTree(SpecCodec.encode(spec.getValue())))
          .as(spec.getKey())
          .isEqualTo(JSON.readTree(sample(spec.getKey())));
    }
  }

  /**
   * A new variant fails this test until a sample has it, and then fails Rust's until it has a twin.
   */
  @Test
  void theSamplesHaveEveryVariant() throws ReflectiveOperationException {
    Set<Class<?>> used = new HashSet<>();
    collectClasses(SPECS.values(), used);

    List<Class<?>> variants =
        used.stream()
            .flatMap(type -> Arrays.stream(type.getInterfaces()))
            .filter(type -> type.isSealed() && type.getName().startsWith("io.serac"))
            .flatMap(type -> Arrays.stream(type.getPermittedSubclasses()))
            .toList();
    assertThat(variants).contains(Expr.Opaque.class, Codec.Gzip.class);
    assertThat(used).containsAll(variants);
  }

  private static void collectClasses(Object value, Set<Class<?>> classes)
      throws ReflectiveOperationException {
    if (value instanceof Map<?, ?> map) {
      collectClasses(map.values(), classes);
    } else if (value instanceof Collection<?> items) {
      for (Object item : items) {
        collectClasses(item, classes);
      }
    } else if (value instanceof Record) {
      classes.add(value.getClass());
      for (RecordComponent component : value.getClass().getRecordComponents()) {
        collectClasses(component.getAccessor().invoke(value), classes);
      }
    } else if (value != null) {
      classes.add(value.getClass());
    }
  }

  @Test
  void resultsDecodeFromTheirSamples() throws IOException {
    var bounds = new FileResult.ValueRange(new Bytes("00"), new Bytes("ff"));
    var columns =
        List.of(
            new FileResult.ColumnResult(1, 900, 20, 2, 3, 1, bounds),
            new FileResult.ColumnResult(2, 30, 20, 20, 0, 0, null));
    Partition partition = new Partition(List.of(value("07000000"), NULL));

    assertThat(SpecCodec.decode(sample("file_result"), FileResult.class))
        .isEqualTo(new FileResult("data.parquet", partition, 1000, 20, List.of(4L, 500L), columns));
    assertThat(SpecCodec.decode(sample("key_sample"), KeySample.class))
        .isEqualTo(new KeySample(9, List.of(new Bytes("01ff"))));
    assertThat(SpecCodec.decode(sample("vectors_result"), VectorsResult.class))
        .isEqualTo(
            new VectorsResult(
                300, Arrays.asList(new VectorsResult.VectorResult(4, 40, 3, 2), null)));
  }

  @Test
  void aResultWithAnUnknownOrAMissingFieldIsRefused() throws IOException {
    ObjectNode good = (ObjectNode) JSON.readTree(sample("file_result"));
    Map<String, JsonNode> changed =
        Map.of(
            "surprise",
            good.deepCopy().put("surprise", 1),
            "columns",
            good.deepCopy().without("columns"));

    changed.forEach(
        (field, result) ->
            assertThatThrownBy(
                    () -> SpecCodec.decode(JSON.writeValueAsBytes(result), FileResult.class))
                .hasMessageContaining(field));
  }
}
