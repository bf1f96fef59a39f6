package io.serac.tests.delta;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.ForeignParquet;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Run;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Columns are found, and their values converted, as Spark's own reader does it. */
class DeltaSchemaTest {
  private static final String ALL = "SELECT * FROM {t}";
  private static final String EVERY_TYPE =
      """
      SELECT id, id %% 2 = 0 AS flag, cast(id %% 256 - 128 AS tinyint) AS tiny, cast(-id AS smallint) AS small,
        cast(id AS int) AS number, cast(id / 8 AS float) AS single, id / 3 AS fraction,
        cast(id / 7 AS decimal(9,2)) AS d9, cast(id / 7 AS decimal(18,4)) AS d18, cast(-id / 7 AS decimal(38,10)) AS d38,
        if(id %% 5 = 0, null, concat('text ', id %% 9)) AS text, cast(concat('b', id) AS binary) AS bytes,
        date_add(DATE '0001-01-01', cast(id * 3000 AS int)) AS day, timestamp_micros((id - 200) * 299999999999999L) AS moment,
        cast(timestamp_micros(id * 1000003) AS timestamp_ntz) AS wall
      FROM range(0, %d, 1, 1)
      """;
  private static final String NESTED =
      """
      SELECT id, if(id % 4 = 0, null, named_struct('a', id, 'inner', named_struct('b', concat('b', id), 'at', timestamp_seconds(id)))) AS s,
        if(id % 5 = 0, null, array(named_struct('x', id, 'y', 'y'), null)) AS list,
        map(concat('k', id), array(id, null)) AS lookup
      FROM range(0, 600, 1, 1)
      """;

  @ParameterizedTest
  @ValueSource(strings = {"INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS"})
  void everyPrimitive(String timestamps) {
    DeltaTable table =
        Spark.with(
            Map.of("spark.sql.parquet.outputTimestampType", timestamps),
            () -> DeltaTable.of(EVERY_TYPE.formatted(900)));
    table.sql("DELETE FROM {t} WHERE id % 10 = 1");

    assertThat(table.query(ALL).assertSameAsStock().rows()).hasSize(810);
    table
        .query(
            ALL
                + " WHERE tiny < -3 AND moment > TIMESTAMP '1950-01-01' AND d38 < -30 AND text <>"
                + " 'text 2'")
        .assertSameAsStock();
  }

  @Test
  void partitionValuesOfEveryType() {
    DeltaTable table =
        DeltaTable.empty()
            .create(
                "PARTITIONED BY (flag, tiny, small, number, single, fraction, d9, d38, text, day,"
                    + " wall)",
                EVERY_TYPE.formatted(6))
            .sql("INSERT INTO {t} (id, text) VALUES (7, 'a b#%20/='), (8, 'a b#%20/=')")
            .sql("DELETE FROM {t} WHERE id = 7");

    assertThat(table.query(ALL).assertSameAsStock().rows()).hasSize(7);
    table.query("SELECT text, d38 FROM {t} WHERE flag IS NULL OR tiny = -125").assertSameAsStock();
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "name", "id"})
  void nestedTypesUnderEachMapping(String mode) {
    DeltaTable table =
        DeltaTable.of(NESTED, "'delta.columnMapping.mode' = '" + mode + "'")
            .sql("DELETE FROM {t} WHERE id % 3 = 0");

    assertThat(table.query(ALL).assertSameAsStock().rows()).hasSize(400);
    Run pruned =
        table.query("SELECT S.Inner.B, list.x FROM {t} WHERE s.a > 550").assertSameAsStock();
    assertThat(pruned.metric(Metrics.PAGES_SKIPPED) + pruned.metric(Metrics.ROW_GROUPS_SKIPPED))
        .isPositive();
  }

  @ParameterizedTest
  @ValueSource(strings = {"name", "id"})
  void renamedDroppedAndAddedColumns(String mode) {
    DeltaTable table =
        DeltaTable.of(NESTED, "'delta.columnMapping.mode' = '" + mode + "'")
            .sql("ALTER TABLE {t} RENAME COLUMN s.a TO `odd. name`")
            .sql("ALTER TABLE {t} DROP COLUMN lookup")
            .sql("ALTER TABLE {t} ADD COLUMNS (lookup int FIRST, s.more string)")
            .sql("DELETE FROM {t} WHERE id % 3 = 0");

    table.query(ALL).assertSameAsStock();
    assertThat(
            table
                .query("SELECT id FROM {t} WHERE lookup IS NULL AND s.`odd. name` = 7")
                .assertSameAsStock()
                .rows())
        .containsExactly("7");
  }

  @Test
  void aStructWithNoneOfTheWantedFields() {
    DeltaTable table = DeltaTable.of(NESTED).sql("ALTER TABLE {t} ADD COLUMNS (s.more string)");
    Statement query = table.query("SELECT id, s.more, s IS NULL FROM {t}");

    if (Spark.session().version().startsWith("4.1")) {
      query.assertSameAsStock();
    } else {
      query.assertSplitsFallBack("lacks all wanted fields");
    }
    query
        .with("spark.sql.legacy.parquet.returnNullStructIfAllFieldsMissing", true)
        .assertSplitsFallBack("lacks all wanted fields");
  }

  @Test
  void widenedTypes() {
    List<String> changes = new ArrayList<>(List.of("tiny TYPE int", "small TYPE int"));
    if (Spark.session().version().startsWith("4.")) {
      changes.addAll(
          List.of(
              "tiny TYPE double",
              "small TYPE decimal(12,2)",
              "number TYPE bigint",
              "id TYPE decimal(25,3)",
              "single TYPE double",
              "d9 TYPE decimal(20,5)",
              "d18 TYPE decimal(19,4)",
              "day TYPE timestamp_ntz"));
    }
    DeltaTable table =
        DeltaTable.of(EVERY_TYPE.formatted(900), "'delta.enableTypeWidening' = 'true'")
            .sql("DELETE FROM {t} WHERE id % 10 = 1");
    changes.forEach(change -> table.sql("ALTER TABLE {t} ALTER COLUMN " + change));

    table.query(ALL).assertSameAsStock();
    for (String filter :
        List.of(
            "tiny = -100 AND small < -100",
            "id = 700 OR d9 = 10",
            "day >= '7000-01-01' AND number > 5")) {
      assertThat(table.query(ALL + " WHERE " + filter).assertSameAsStock().rows()).isNotEmpty();
    }
  }

  @Test
  void namesThatDifferInCase() {
    DeltaTable table = DeltaTable.of("SELECT 1 AS n, 'a' AS text");
    Log.addFile(
        table,
        new ForeignParquet("optional binary TEXT (STRING) = 1; optional int32 N = 2;")
            .write(1, (row, i) -> row.append("TEXT", "b").append("N", 2)));

    table.query(ALL).assertRows("1, 'a'", "2, 'b'");
    table.query(ALL).with("spark.sql.caseSensitive", true).assertRows("1, 'a'", "null, null");
  }

  static Stream<Arguments> wideTableForEachReader() {
    String columns =
        IntStream.range(0, 130)
            .mapToObj(i -> "concat(id, '-" + i + "') AS c" + i)
            .collect(Collectors.joining(", "));
    DeltaTable table =
        DeltaTable.of("SELECT id, " + columns + " FROM range(0, 50, 1, 1)")
            .sql("DELETE FROM {t} WHERE id % 2 = 0");
    return Stream.of(Arguments.of(true, table), Arguments.of(false, table));
  }

  @ParameterizedTest(name = "vectorized: {0}")
  @MethodSource("wideTableForEachReader")
  void widerThanSparksGeneratedCodeAllows(boolean isVectorized, DeltaTable table) {
    for (String query : List.of(ALL + " ORDER BY id", "SELECT *, _metadata.row_index FROM {t}")) {
      Statement wide =
          table
              .query(query)
              .with("spark.sql.parquet.enableVectorizedReader", isVectorized)
              .with(Settings.BATCH_SIZE, 7);
      assertThat(wide.assertSameAsStock().rows()).hasSize(25);
    }
  }
}
