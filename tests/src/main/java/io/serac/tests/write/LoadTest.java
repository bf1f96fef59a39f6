package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Scratch;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.TwinTables;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A load from plain Parquet reaches the writer in batches. */
class LoadTest {
  private static final String COLUMNS =
      "id bigint, s string, d decimal(12,2), at timestamp, n struct<a: int, l: array<string>>, p"
          + " int";

  private static String source;

  @BeforeAll
  static void writeSource() {
    String folder = Scratch.newPath("-load").toString();
    Spark.session()
        .sql(
            """
            SELECT id, nullif(string(id % 7), '3') s, cast(id / 8 AS decimal(12,2)) d,
              timestamp_seconds(id * 1000) at, tinyint(id % 100) small,
              if(id % 5 = 0, null, named_struct('a', int(id), 'l', array(string(id), null))) n,
              int(id % 2) p
            FROM range(0, 3000, 1, 1)
            """)
        .write()
        .partitionBy("p")
        .parquet(folder);
    source = "parquet.`" + folder + "`";
  }

  private static String insert(String columns, String condition) {
    return "INSERT INTO {t} SELECT %s FROM %s WHERE %s".formatted(columns, source, condition);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "id, s, d, at, n, p                            | true            | 3000",
        "id, s, d, at, n, p                            | p = 1           | 1500",
        "id, s, d, at, n, p                            | id % 3 = 0      | 1000",
        "small, 'loaded', null, at, n, n.a             | true            | 3000",
        "id + 1, substring(s, 1, 1), d * 2, at, n, 7   | id < 10         | 10",
        "id, md5(s), d, at, n, p                       | true            | 0",
        "id, s, d, at, n, p                            | md5(s) LIKE 'c%'| 0"
      })
  void onlyNativeWorkKeepsBatches(String columns, String condition, long rowsInBatches) {
    TwinTables twins = TwinTables.of(TestTable.of(COLUMNS)).with(Settings.BATCH_SIZE, 700);

    Commits commits = twins.write(insert(columns, condition));

    assertThat(commits.serac().metric(Commit.COLUMNAR_ROWS)).isEqualTo(rowsInBatches);
    commits.assertSame(commit -> commit.dataFiles().size());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "array<struct<x: int, y: struct<z: string>>> | items | 100",
        "array<struct<x: bigint, y: struct<z: string>>> | items | 0",
        "struct<b: int, a: int> | pair | 100",
        "struct<a: int, b: int> | if(pair IS NULL, null, named_struct('a', pair.b, 'b', pair.a)) |"
            + " 0",
        "struct<a: int, b: int> | named_struct('a', pair.a, 'b', pair.b) | 0"
      })
  void onlyPlainCopiesOfNestedValuesKeepBatches(String type, String value, long rowsInBatches) {
    String folder = Scratch.newPath("-nested").toString();
    Spark.session()
        .sql(
            """
            SELECT int(id) id, if(id % 3 = 0, null, named_struct('a', int(id), 'b', -1)) pair,
              array(null, named_struct('p', int(id), 'q', if(id % 2 = 0, null, named_struct('r', 'r')))) items
            FROM range(0, 100, 1, 1)
            """)
        .write()
        .parquet(folder);
    TwinTables twins = TwinTables.of(TestTable.of("id bigint, nested " + type));

    Commit commit =
        twins
            .write("INSERT INTO {t} SELECT id, %s FROM parquet.`%s`".formatted(value, folder))
            .serac();

    assertThat(commit.metric(Commit.COLUMNAR_ROWS)).isEqualTo(rowsInBatches);
  }

  @Test
  void aValueThatOverflowsItsColumnFailsAsOnStock() {
    TestTable table = TestTable.of("d decimal(3,2)").create();

    for (boolean isEnabled : new boolean[] {false, true}) {
      var load = table.query(insert("d", "true")).with(Settings.ENABLED, isEnabled);

      assertThat(table.query("EXPLAIN " + insert("d", "true")).run().rows().toString())
          .contains("SeracFeedBatches");
      assertThat(Commit.failing(table, load, "CAST_OVERFLOW_IN_TABLE_INSERT").snapshots())
          .isEmpty();
    }
  }

  @Test
  void requiredColumnsAreChecked() {
    TwinTables twins = TwinTables.of(TestTable.of("id bigint NOT NULL, s string NOT NULL"));

    Commit loaded = twins.write(insert("id, s", "id % 7 <> 3")).serac();

    assertThat(loaded.metric(Commit.COLUMNAR_ROWS)).isEqualTo(2571);
    var withNulls = twins.serac().query(insert("id, s", "true"));
    String error = "appeared in non-nullable field";
    Commit.failing(twins.stock(), withNulls.with(Settings.ENABLED, false), error);
    Commit failed = Commit.failing(twins.serac(), withNulls, error);
    assertThat(failed.snapshots()).isEmpty();
    assertThat(failed.filesOnDisk()).isEmpty();
  }

  @Test
  void aNewTableTakesBatches() {
    TwinTables twins = TwinTables.of(TestTable.of("id int"));

    Commits commits = twins.write("REPLACE TABLE {t} USING iceberg AS SELECT * FROM " + source);

    assertThat(commits.serac().metric(Commit.COLUMNAR_ROWS)).isEqualTo(3000);
  }

  /** Spark adds no cast for such a table, so the writer gets a {@code tinyint}. */
  @Test
  void aNarrowerColumnReachesATableThatAcceptsAnySchemaAsRows() {
    TwinTables twins =
        TwinTables.of(TestTable.of("small int").property("write.spark.accept-any-schema", true));

    assertThat(twins.write(insert("small", "true")).serac().metric(Commit.COLUMNAR_ROWS)).isZero();
  }

  @ParameterizedTest
  @CsvSource({"batchWrite", "parquet"})
  void eachSwitchKeepsRowsOutOfBatches(String name) {
    TwinTables twins =
        TwinTables.of(TestTable.of("id bigint")).with("spark.serac." + name + ".enabled", false);

    assertThat(twins.write(insert("id", "true")).serac().metric(Commit.COLUMNAR_ROWS)).isZero();
  }
}
