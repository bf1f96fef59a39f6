package io.serac.tests;

import static io.serac.tests.support.Rows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.serac.tests.support.CorpusFileIo;
import io.serac.tests.support.Io;
import io.serac.tests.support.ParquetFooter;
import io.serac.tests.support.Run;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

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

  @Test
  void shreddedGivesStocksRows() {
    TestTable table = TestTable.of("id bigint, v variant").property(SHRED, true).oneTask().create();
    table.sql("INSERT INTO {t} SELECT id, to_variant_object(struct(id)) FROM range(0, 200, 1, 1)");
    DataFile shredded = table.dataFiles().get(0);
    assumeTrue(
        ParquetFooter.read(Io.pathOf(shredded)).toString().contains("typed_value"),
        "This release of Iceberg does not shred");
    table.deletePositions(shredded, position -> position % 3 == 0);
    assertLeftToTheRowReader(table);
    table.query("SELECT id FROM {t}").assertSameAsRowReader();

    // Now only its footer tells that the first file is shredded.
    table.iceberg().updateProperties().remove(SHRED).commit();
    assertLeftToTheRowReader(table.sql("INSERT INTO {t} " + VALUES));
  }

  private static void assertLeftToTheRowReader(TestTable table) {
    Statement select = table.query("SELECT *, _pos FROM {t}").with(Settings.BATCH_SIZE, 50);
    Run stock = select.with(Settings.STOCK_VECTORIZATION, false).runStock();

    assertThat(select.run().rows()).containsExactlyInAnyOrderElementsOf(stock.rows());
    assertThat(select.failure().messages()).contains(Settings.STRICT).containsIgnoringCase("shred");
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
