package io.serac.tests.delta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.ParquetFooter;
import io.serac.tests.support.RandomVariants;
import io.serac.tests.support.Run;
import io.serac.tests.support.Seeds;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Statement;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Variants in Delta tables, whose reading Spark pushes into the scan by default. */
class DeltaVariantTest {
  private static final String PUSHED = "spark.sql.variant.pushVariantIntoScan";
  private static final String SHREDDING = "'delta.enableVariantShredding' = 'true'";
  private static final String NUMBERS =
      "SELECT id, parse_json(concat('{\"n\": ', id, ', \"s\": \"x\"}')) AS v FROM range(0, 4, 1,"
          + " 1)";

  static LongStream seeds() {
    return Seeds.of(2);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void randomPathsOfShreddedAndWholeVariants(long seed) {
    RandomVariants random = new RandomVariants(new Random(seed));
    DeltaTable table = DeltaTable.of(random.rows(500));
    table.sql("ALTER TABLE {t} SET TBLPROPERTIES (" + SHREDDING + ")");
    table.sql(
        Map.of("spark.sql.variant.forceShreddingSchemaForTest", random.schema()),
        "INSERT INTO {t} " + random.rows(500));
    assertThat(table.files(".parquet")).anyMatch(DeltaVariantTest::isShredded);
    table.sql("DELETE FROM {t} WHERE id % 5 = 0");

    table
        .query("SELECT to_json(v), schema_of_variant(v) FROM {t}")
        .with(Settings.BATCH_SIZE, 33)
        .assertSameAsStock();
    table.query("SELECT to_json(v) FROM {t} WHERE id < 30").with(PUSHED, false).assertSameAsStock();
    for (int query = 0; query < 5; query++) {
      table
          .query(
              "SELECT id, "
                  + random.extractions("v")
                  + " FROM {t} WHERE id > 9 AND (v IS NOT NULL OR id < 99)")
          .assertSameAsStock();
    }
  }

  @Test
  void variantsInStructsAndListsOfMappedColumns() {
    RandomVariants random = new RandomVariants(new Random(1));
    DeltaTable table =
        DeltaTable.of(
            "SELECT id, if(id % 9 = 0, null, struct(id, v)) AS s, array(v, v) AS l FROM ("
                + random.rows(100)
                + ")",
            SHREDDING,
            "'delta.columnMapping.mode' = 'name'");
    assertThat(table.files(".parquet")).allMatch(DeltaVariantTest::isShredded);
    table.sql("ALTER TABLE {t} ADD COLUMN added variant");
    table.query("SELECT to_json(struct(*)) FROM {t}").assertSameAsStock();
    table
        .query(
            "SELECT s.id, "
                + random.extractions("s.v")
                + ", "
                + random.extractions("added")
                + " FROM {t}")
        .assertSameAsStock();
  }

  @Test
  void typesThatJsonLacks() {
    String rows = "SELECT " + RandomVariants.TYPED + " AS v FROM range(0, 50, 1, 1)";
    for (DeltaTable table : List.of(shreddedTable(rows), DeltaTable.of(rows))) {
      table.query("SELECT to_json(v), schema_of_variant(v) FROM {t}").assertSameAsStock();
      table
          .query(
              """
              SELECT variant_get(v, '$.d', 'date'), variant_get(v, '$.t', 'timestamp'),
                variant_get(v, '$.n', 'timestamp_ntz'), variant_get(v, '$.n', 'timestamp'),
                variant_get(v, '$.f', 'float'), variant_get(v, '$.f', 'double'),
                variant_get(v, '$.x', 'binary'), variant_get(v, '$.w', 'decimal(38, 5)')
              FROM {t}
              """)
          .assertSameAsStock();
    }
  }

  @Test
  void aPathReadsOnlyItsOwnColumns() {
    DeltaTable table =
        shreddedTable(
            "SELECT id, to_variant_object(struct(id, sha2(string(id), 512) AS long)) AS v FROM"
                + " range(0, 20000, 1, 1)");
    long whole = table.query("SELECT v FROM {t}").runNative().metric(Metrics.BYTES_READ);
    Run path =
        table
            .query(
                "SELECT variant_get(v, '$.id', 'bigint') FROM {t} WHERE variant_get(v, '$.id',"
                    + " 'int') > 19997")
            .assertRows("19998", "19999");
    assertThat(path.metric(Metrics.BYTES_READ)).isLessThan(whole / 5);
  }

  @Test
  void checkComparesValuesAndNotTheirEncodings() {
    DeltaTable table = shreddedTable(new RandomVariants(new Random(1)).rows(100));
    Run check = Statement.sql("CALL serac.system.check(table => '" + table.name() + "')").run();
    assertThat(check.rows()).singleElement().asString().startsWith("true, 0, 100,");
  }

  @Test
  void aCastFailsWithSparksError() {
    Statement query = shreddedTable(NUMBERS).query("SELECT variant_get(v, '$.s', 'int') FROM {t}");
    assertThatThrownBy(query::runStock).hasStackTraceContaining("INVALID_VARIANT_CAST");
    assertThat(query.failure().messages()).contains("INVALID_VARIANT_CAST");
  }

  @Test
  void settingsLeaveVariantsToStock() {
    DeltaTable table = shreddedTable(NUMBERS).sql("DELETE FROM {t} WHERE id = 1");
    Statement query = table.query("SELECT variant_get(v, '$.n', 'int') FROM {t}");
    query.assertRows("0", "2", "3");

    Run off = query.with("spark.serac.variant.enabled", false).run();
    assertThat(off.plan()).contains("NotAccelerated: spark.serac.variant.enabled is false");
    assertThat(off.rows()).containsExactly("0", "2", "3");
    query
        .with("spark.serac.variant.enabled", false)
        .with(PUSHED, false)
        .assertSplitsFallBack("shredded");
    query
        .with("spark.sql.legacy.parquet.returnNullStructIfAllFieldsMissing", true)
        .assertSplitsFallBack("lacks");
  }

  private static DeltaTable shreddedTable(String rows) {
    DeltaTable table = DeltaTable.of(rows, SHREDDING);
    assertThat(table.files(".parquet")).allMatch(DeltaVariantTest::isShredded);
    return table;
  }

  private static boolean isShredded(Path file) {
    return ParquetFooter.read(file).toString().contains("typed_value");
  }
}
