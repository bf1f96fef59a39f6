package io.serac.tests.write;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Primitives;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.Settings;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.Feed;
import io.serac.tests.write.support.FileMetrics;
import io.serac.tests.write.support.TwinTables;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Every type is stored as stock stores it: the same values, Parquet schema and file metrics. */
class TypesTest {
  private static final String NESTED =
      """
      s struct<a: int, b: struct<c: string not null, d: double>, e: array<boolean>>,
      l array<decimal(30,3)>, ll array<array<string>>, ls array<struct<f: float, t: timestamp>>,
      m map<string, bigint>, mm map<int, map<date, array<binary>>>,
      ms map<struct<k: int>, struct<v: decimal(5,1)>>, r struct<x: bigint not null> not null
      """;

  static Commits assertWrittenAsByStock(TestTable source, Feed feed) {
    TwinTables twins =
        TwinTables.of(TestTable.of(source.iceberg().schema())).with(Settings.BATCH_SIZE, 301);

    Commits commits = twins.write(feed.insertFrom(source));

    commits.assertSame(commit -> commit.parquet().schema());
    FileMetrics.assertSame(commits);
    twins
        .serac()
        .query("SELECT * FROM {t}")
        .assertSameAs(source.query("SELECT * FROM {t}").with(Settings.STOCK_VECTORIZATION, false));
    return commits;
  }

  private static TestTable random(Schema schema, int distinct) {
    return Feed.source(schema, new RandomValues(distinct, distinct).rows(schema, 1000));
  }

  @ParameterizedTest
  @CsvSource({"BATCHES, 10", "BATCHES, 100000", "ROWS, 10", "ROWS, 100000"})
  void primitives(Feed feed, int distinct) {
    Commit commit = assertWrittenAsByStock(random(Primitives.schema(), distinct), feed).serac();

    assertThat(commit.metric(Commit.COLUMNAR_ROWS)).isEqualTo(feed == Feed.BATCHES ? 1000 : 0);
  }

  @ParameterizedTest
  @EnumSource
  void requiredPrimitives(Feed feed) {
    Schema schema =
        new Schema(
            Primitives.schema().columns().stream().map(Types.NestedField::asRequired).toList());

    assertWrittenAsByStock(random(schema, 200), feed);
  }

  @ParameterizedTest
  @EnumSource
  void nothingButNulls(Feed feed) {
    Schema schema = Primitives.schema();
    List<Object> nulls = Collections.nCopies(schema.columns().size(), null);

    assertWrittenAsByStock(Feed.source(schema, Collections.nCopies(500, nulls)), feed);
  }

  @ParameterizedTest
  @EnumSource
  void nested(Feed feed) {
    assertWrittenAsByStock(random(SparkSchemaUtil.convert(StructType.fromDDL(NESTED)), 50), feed);
  }

  @ParameterizedTest
  @EnumSource
  void everyPrimitiveInsideAListAndAStruct(Feed feed) {
    Types.StructType all = Primitives.schema().asStruct();
    Schema inList = new Schema(optional(100, "l", Types.ListType.ofRequired(101, all)));
    Schema inStruct =
        new Schema(required(100, "id", Types.IntegerType.get()), optional(101, "s", all));

    assertWrittenAsByStock(random(inList, 50), feed);
    assertWrittenAsByStock(random(inStruct, 50), feed);
  }

  @Test
  void nestedValuesThroughRowLevelCommands() {
    TestTable source = random(SparkSchemaUtil.convert(StructType.fromDDL("id int, " + NESTED)), 50);
    TwinTables twins =
        TwinTables.of(
            TestTable.of(source.iceberg().schema())
                .property(TableProperties.DELETE_MODE, "copy-on-write"));
    twins.prepare(Feed.BATCHES.insertFrom(source));

    twins.write("UPDATE {t} SET s.a = 5, l = array(1.5, null) WHERE id % 3 = 0");
    twins.write("DELETE FROM {t} WHERE id % 4 = 1");
  }

  @ParameterizedTest
  @EnumSource
  void invalidUtf8KeepsItsBytes(Feed feed) {
    TableBuilder strings = TestTable.of("s string, l array<string>").oneTask().withoutFileMetrics();
    TestTable source = strings.create();
    source.sql(
        """
        INSERT INTO {t} SELECT /*+ COALESCE(1) */ string(b), array(string(b))
        FROM VALUES (x'61ff62'), (x'c3'), (x'eda080'), (x'ffffffff') AS v(b)
        """);
    TwinTables twins = TwinTables.of(TestTable.of(source.iceberg().schema()));

    Commits commits = twins.write(feed.insertFrom(source));

    assertThat(twins.serac().query("SELECT * FROM {t}").runStock().rows())
        .contains("'a\\xffb', ['a\\xffb']", "'\\xc3', ['\\xc3']");
    // Stock's bounds hold replacement characters, and so can exclude the values that they stand
    // for.
    DataFile file = commits.serac().dataFile();
    assertBoundCovers(file.lowerBounds(), "61ff62", order -> order <= 0);
    assertBoundCovers(file.upperBounds(), "ffffffff", order -> order >= 0);
  }

  @ParameterizedTest
  @EnumSource
  void namesThatParquetMustSpellOtherwise(Feed feed) {
    Schema schema =
        SparkSchemaUtil.convert(
            StructType.fromDDL("`a b` int, `1st` string, `x.y` struct<`é-z`: double>"));

    assertWrittenAsByStock(random(schema, 20), feed);
  }

  @Test
  void valuesLargerThanAPage() {
    TwinTables.of(TestTable.of("id bigint, s string, l array<bigint>"))
        .comparedByDigest()
        .write(
            "INSERT INTO {t} SELECT id, repeat(string(id), 1500000), sequence(0, id * 100000) FROM"
                + " range(0, 4, 1, 1)");
  }

  /** Checks that the first column's bound, if there is one, compares so with a value's bytes. */
  private static void assertBoundCovers(
      Map<Integer, ByteBuffer> bounds, String hex, IntPredicate expected) {
    if (bounds != null && bounds.containsKey(1)) {
      String bound = HexFormat.of().formatHex(ByteBuffers.toByteArray(bounds.get(1)));
      assertThat(expected.test(bound.compareTo(hex))).as("bound %s covers %s", bound, hex).isTrue();
    }
  }
}
