package io.serac.tests.delta;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Leaks;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Run;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Delta's features and Spark's plans work over a native scan as they do over stock's. */
class DeltaQueriesTest {
  private static final int ROWS = 20_000;

  /** Versions: 0 is written, 1 deletes, 2 updates, 3 deletes again from the same files. */
  private static final DeltaTable TABLE =
      DeltaTable.empty()
          .create(
              "PARTITIONED BY (part)",
              "SELECT id, id * 7919 % 20000 AS needle, concat('row ', id) AS data, cast(id / 5000"
                  + " AS int) AS part FROM range(0, 20000, 1, 1)",
              "'delta.enableRowTracking' = 'true'",
              "'delta.enableChangeDataFeed' = 'true'")
          .sql("DELETE FROM {t} WHERE id % 10 = 0")
          .sql("UPDATE {t} SET data = 'changed' WHERE id % 100 = 1")
          .sql("DELETE FROM {t} WHERE id % 10 = 2");

  @Test
  void metadataAndRowTracking() {
    Run run = TABLE.query("SELECT id, _metadata FROM {t}").assertSameAsStock();

    assertThat(run.rows()).hasSize(ROWS * 8 / 10);
    TABLE
        .query(
            "SELECT id, input_file_name(), _metadata.row_commit_version FROM {t} WHERE"
                + " _metadata.row_id % 50 = 1 AND _metadata.row_index < 900")
        .assertSameAsStock();
  }

  @ParameterizedTest
  @CsvSource({"0, 20000", "1, 18000", "2, 18000", "3, 16000"})
  void timeTravel(int version, int rows) {
    assertThat(TABLE.query("SELECT * FROM {t} VERSION AS OF " + version).assertSameAsStock().rows())
        .hasSize(rows);
  }

  /** The feed of a DELETE is the rows that are in the new vector, and were not in the old. */
  @Test
  void theChangeDataFeed() {
    Statement feed =
        Statement.of(
            "the feed",
            () ->
                Spark.session()
                    .read()
                    .format("delta")
                    .option("readChangeFeed", true)
                    .option("startingVersion", 1)
                    .load(TABLE.folder().toString()));

    Run run = feed.with(Settings.ENABLED, true).with(Settings.STRICT, true).run();

    assertThat(sorted(run)).isEqualTo(sorted(feed.runStock()));
    assertThat(run.rows()).filteredOn(row -> row.contains("'delete'")).hasSize(ROWS / 5);
    assertThat(run.rows()).filteredOn(row -> row.contains("'update_")).hasSize(ROWS / 50);
    // The feed hides its scans from the plan, so a budget that no split fits shows that they are
    // ours.
    assertThat(feed.with(Settings.MAX_MEMORY, "1k").failure().messages())
        .contains(Settings.MAX_MEMORY);
    assertThat(sorted(feed.with(Settings.MAX_MEMORY, "1k").run())).isEqualTo(sorted(run));
  }

  private static List<String> sorted(Run run) {
    return run.rows().stream().sorted().toList();
  }

  @Test
  void pagesAreSkippedAndOtherColumnsDecodedLate() {
    long all = TABLE.query("SELECT * FROM {t}").runNative().metric(Metrics.DATA_PAGES_READ);

    Run point = TABLE.query("SELECT * FROM {t} WHERE id = 12345").assertSameAsStock();
    Run needle = TABLE.query("SELECT * FROM {t} WHERE needle = 55").assertSameAsStock();
    Run bySubquery =
        TABLE
            .query("SELECT * FROM {t} WHERE id = (SELECT max(id) FROM range(12346))")
            .assertSameAsStock();

    assertThat(point.rows()).hasSize(1).isEqualTo(needle.rows()).isEqualTo(bySubquery.rows());
    assertThat(point.metric(Metrics.DATA_PAGES_READ)).isLessThan(10);
    assertThat(needle.metric(Metrics.DATA_PAGES_READ)).isLessThan(all / 3 + 10);
  }

  @Test
  void aLimitCountsOnlyLiveRows() {
    assertThat(TABLE.query("SELECT * FROM {t} LIMIT 9000").mayReadNothing().runNative().rows())
        .hasSize(9000);
    Leaks.assertNone(TABLE.folder());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void explainShowsIt(boolean adaptive) {
    for (String mode : List.of("", "FORMATTED")) {
      Run run =
          TABLE
              .query("EXPLAIN " + mode + " SELECT part, count(data) FROM {t} GROUP BY part")
              .with(Settings.ADAPTIVE, adaptive)
              .run();
      assertThat(run.rows().get(0)).contains("SeracDeltaScan");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void dynamicPruningAndExchangeReuse(boolean adaptive) {
    DeltaTable parts =
        DeltaTable.of(
            "SELECT cast(id AS int) AS part, concat('p', id) AS name FROM range(0, 4, 1, 1)");
    Run star =
        TABLE
            .query(
                "SELECT count(data) FROM {t} JOIN "
                    + parts.name()
                    + " USING (part) WHERE name = 'p2'")
            .with(Settings.ADAPTIVE, adaptive)
            .assertRows("4000");
    Statement self =
        TABLE
            .query("SELECT count(*) FROM {t} a JOIN {t} b USING (id)")
            .with(Settings.ADAPTIVE, adaptive)
            .with(Settings.BROADCAST_THRESHOLD, -1);

    assertThat(star.metric(Metrics.DELETED_BY_VECTORS)).isEqualTo(1050);
    assertThat(self.assertRows("16000").plan()).contains("ReusedExchange");
    TABLE
        .query("SELECT count(*) FROM {t} VERSION AS OF 1 a FULL JOIN {t} b USING (id)")
        .with(Settings.ADAPTIVE, adaptive)
        .with(Settings.BROADCAST_THRESHOLD, -1)
        .assertRows("18000");
  }

  @Test
  void withIcebergInOneQuery() {
    TestTable iceberg = Numbers.table().create();
    iceberg.deletePositions(iceberg.append(Numbers.rows(0, 6)), position -> position == 3);

    Run run =
        TABLE
            .query("SELECT id FROM {t} JOIN " + iceberg.name() + " USING (id)")
            .assertRows("1", "4", "5");

    assertThat(run.nativeScans()).hasSize(2);
  }

  @Test
  void aStream() throws Exception {
    Dataset<Row> stream =
        Spark.session().readStream().format("delta").load(TABLE.folder().toString());
    var query =
        stream
            .writeStream()
            .format("memory")
            .queryName("delta_stream")
            .option("checkpointLocation", Scratch.newPath("-stream").toString())
            .start();
    query.processAllAvailable();
    Object execution = query.getClass().getMethod("streamingQuery").invoke(query);
    // The classes are in another package on each Spark line.
    String plan =
        (String)
            execution
                .getClass()
                .getMethod("explainInternal", boolean.class)
                .invoke(execution, false);
    query.stop();

    assertThat(plan).contains("SeracDeltaScan");
    TABLE.query("SELECT * FROM {t}").assertSameAs(Statement.sql("SELECT * FROM delta_stream"));
  }
}
