package io.serac.tests;

import static io.serac.tests.support.Rows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.serac.tests.support.CorpusFileIo;
import io.serac.tests.support.Io;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.ParquetFooter;
import io.serac.tests.support.RandomVariants;
import io.serac.tests.support.Run;
import io.serac.tests.support.Seeds;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The types that only Spark 4 reads. */
class VariantTest {
  private static final String GEOSPATIAL = "spark.sql.geospatial.enabled";
  private static final String SHRED = "write.parquet.shred-variants";
  private static final String VALUES =
      """
      SELECT id, parse_json(array('null', '1.50', '"text"', '[1, [true]]', '{"a": {"b": -0.5}}',
          concat('{"k', id, '": ', id, '}'), null)[cast(id % 7 AS int)]) v
      FROM range(0, 300, 1, 1)
      """;

  @Test
  void unshredded() {
    TestTable table = TestTable.of("id bigint, v variant").rowGroupRows(100).pageRows(20).create();
    table.sql("INSERT INTO {t} " + VALUES).sql("DELETE FROM {t} WHERE id % 5 = 0");

    Run run =
        table.query("SELECT * FROM {t}").with(Settings.BATCH_SIZE, 33).assertSameAsRowReader();

    assertThat(run.rows()).hasSize(240);
    table
        .query("SELECT id, to_json(v) FROM {t} WHERE id IN (4, 6)")
        .assertRows("4, '{\"a\":{\"b\":-0.5}}'", "6, null");
    table
        .query(
            "SELECT id, is_variant_null(v), try_variant_get(v, '$.a.b', 'double') FROM {t} WHERE id"
                + " > 250 AND v IS NOT NULL")
        .assertSameAsRowReader();
  }

  @Test
  void nestedAndAddedLater() {
    TestTable table =
        TestTable.of("id bigint, s struct<v: variant>, l array<variant>, m map<string, variant>")
            .create();
    table.sql(
        "INSERT INTO {t} SELECT id, struct(v), array(v, v), map('k', v) FROM (" + VALUES + ")");
    table.deletePositions(table.dataFiles().get(0), position -> position % 3 == 0);
    table.sql("ALTER TABLE {t} ADD COLUMN added variant");
    table.sql("INSERT INTO {t} VALUES (-1, null, null, null, parse_json('1'))");

    table.query("SELECT * FROM {t}").assertSameAsRowReader();
  }

  static LongStream seeds() {
    return Seeds.of(2);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void shredded(long seed) {
    RandomVariants random = new RandomVariants(new Random(seed));
    TestTable table = shreddedTable(random.rows(400));
    table.sql("INSERT INTO {t} SELECT id, " + RandomVariants.TYPED + " FROM range(0, 50, 1, 1)");
    table.sql("INSERT INTO {t} " + new RandomVariants(new Random(-seed)).rows(100));
    table.deletePositions(table.dataFiles().get(0), position -> position % 5 == 0);

    table
        .query(
            "SELECT id, to_json(v), schema_of_variant(v), " + random.extractions("v") + " FROM {t}")
        .with(Settings.BATCH_SIZE, 33)
        .assertSameAsRowReader();
    table
        .query("SELECT to_json(v) FROM {t} WHERE id BETWEEN 20 AND 40 AND v IS NOT NULL")
        .assertSameAsRowReader();
  }

  @Test
  void theSwitchLeavesShreddedFilesToTheRowReader() {
    TestTable table =
        shreddedTable("SELECT id, to_variant_object(struct(id)) FROM range(0, 200, 1, 1)");
    Statement select =
        table.query("SELECT *, _pos FROM {t}").with("spark.serac.variant.enabled", false);
    List<String> stock = select.runStock().rows();
    assertThat(select.run().plan())
        .contains("NotAccelerated: spark.serac.variant.enabled is false");

    // Now only its footer tells that the file is shredded.
    table.iceberg().updateProperties().remove(SHRED).commit();
    Run run = select.with(Settings.STRICT, false).run();
    assertThat(run.rows()).containsExactlyInAnyOrderElementsOf(stock);
    assertThat(run.metric(Metrics.STOCK_SPLITS)).isOne();
  }

  private static TestTable shreddedTable(String rows) {
    TestTable table =
        TestTable.of("id bigint, v variant").property(SHRED, true).pageRows(50).oneTask().create();
    table.sql("INSERT INTO {t} " + rows);
    assertThat(ParquetFooter.read(Io.pathOf(table.dataFiles().get(0))).toString())
        .contains("typed_value");
    return table;
  }

  @Test
  void writtenByTrino() {
    String table = CorpusFileIo.register("test-warehouse/trino_variant/metadata/v2.metadata.json");

    Run run = Statement.sql("SELECT * FROM " + table).assertSameAsRowReader();

    assertThat(run.rows()).isNotEmpty();
  }

  @Test
  void theUnknownTypeIsAlwaysNull() {
    TestTable table = TestTable.of("id int").create();
    table.append(List.of(row(1)));
    table.iceberg().updateSchema().addColumn("nothing", Types.UnknownType.get()).commit();

    table.query("SELECT * FROM {t}").assertRows("1, null");
  }

  @Test
  void geospatialColumnsStayOnStockOnlyWhenSelected() {
    TestTable table = TestTable.of("id int").create();
    table.append(List.of(row(1)));
    table.iceberg().updateSchema().addColumn("place", Types.GeometryType.crs84()).commit();
    assumeTrue(
        catchThrowable(() -> SparkSchemaUtil.convert(table.iceberg().schema())) == null,
        "This release of Iceberg has no geospatial types for Spark");

    table.query("SELECT id FROM {t}").with(GEOSPATIAL, true).assertRows("1");
    table.query("SELECT * FROM {t}").with(GEOSPATIAL, true).assertFallsBack("geometry");
  }
}
