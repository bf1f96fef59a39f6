package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commands;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.TwinTables;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.spark.sql.execution.joins.SortMergeJoinExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A write's rows are shuffled and sorted in batches. */
class ShuffleTest {
  private static final String COLUMNS = "id bigint, k int, s string, day date";
  private static final int ROWS = 3000;

  private static String rows(int count) {
    return """
    SELECT id, nullif(int(id %% 7), 6) k, md5(string(id)) s,
      date_add('2020-01-01', pmod(hash(id), 100)) day
    FROM range(0, %d, 1, 2)
    """
        .formatted(count);
  }

  private static TableBuilder byKey() {
    return TestTable.of(COLUMNS).partitionedBy(spec -> spec.identity("k"));
  }

  private static TwinTables sorted(TableBuilder table) {
    return TwinTables.of(table)
        .prepare("ALTER TABLE {t} WRITE ORDERED BY day DESC, s")
        .with(Settings.RANGE_SAMPLE, 10 * ROWS);
  }

  private static void assertNative(Commit commit, long shuffled, long sorted) {
    assertThat(commit.metric(Commit.SHUFFLED_ROWS)).isEqualTo(shuffled);
    assertThat(commit.metric(Commit.SORTED_ROWS)).isEqualTo(sorted);
    assertThat(commit.metric(Commit.COLUMNAR_ROWS)).isEqualTo(Math.max(shuffled, sorted));
  }

  @ParameterizedTest
  @CsvSource({
    "hash,  true,  3000, 0",
    "hash,  false, 3000, 3000",
    "range, true,  3000, 0",
    "range, false, 3000, 3000",
    "none,  false, 0,    3000"
  })
  void eachDistributionWritesStocksFiles(String mode, boolean fanout, long shuffled, long sorted) {
    TwinTables twins =
        TwinTables.of(
                byKey()
                    .property("write.distribution-mode", mode)
                    .property("write.spark.fanout.enabled", fanout))
            .with(Settings.RADIX_SORT, false);

    assertNative(twins.write("INSERT INTO {t} " + rows(ROWS)).serac(), shuffled, sorted);

    twins.assertSameLayout();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT OVERWRITE {t} %s",
        "INSERT INTO {t} PARTITION (k = 3) SELECT id, s, day FROM (%s)",
        "REPLACE TABLE {t} USING iceberg PARTITIONED BY (months(day), bucket(2, s)) AS %s"
      })
  void otherStatementsShuffleBatchesToo(String statement) {
    TwinTables twins = TwinTables.of(byKey());

    assertNative(twins.write(statement.formatted(rows(ROWS))).serac(), ROWS, 0);

    twins.assertSameLayout();
  }

  @Test
  void theUsersOwnKeysMayBeAnyExpression() {
    TwinTables twins = TwinTables.of(TestTable.of(COLUMNS)).with(Settings.ADAPTIVE, false);
    String query = rows(ROWS) + " DISTRIBUTE BY reverse(s), double(k) SORT BY -id % 10, upper(s)";

    assertNative(twins.write("INSERT INTO {t} " + query).serac(), ROWS, ROWS);

    twins.assertSameLayout();
  }

  @Test
  void anEmptyInputCommitsNoFile() {
    Commits commits = sorted(byKey()).run("INSERT INTO {t} " + rows(ROWS) + " WHERE hash(id) = 0");

    commits.each(commit -> assertThat(commit.dataFiles()).isEmpty());
  }

  @Test
  void aSortSpillsWithinItsBudget() {
    TwinTables twins =
        TwinTables.of(TestTable.of(COLUMNS).property("write.distribution-mode", "none"))
            .prepare("ALTER TABLE {t} WRITE LOCALLY ORDERED BY day")
            .withOnSerac(Settings.MAX_MEMORY, "2m")
            .comparedBy("SELECT count(*), bit_xor(xxhash64(_pos, *)) FROM {t}");

    Commit commit = twins.write("INSERT INTO {t} " + rows(200_000)).serac();

    assertNative(commit, 0, 200_000);
    assertThat(commit.metric(Commit.SPILLED_BYTES)).isGreaterThan(6 << 20);
    assertThat(commit.metric("seracSortMemory")).as("of both tasks").isLessThan(2 << 20);
  }

  @Test
  void adaptiveExecutionSplitsALargePartitionAndJoinsSmallOnes() {
    TwinTables twins =
        TwinTables.of(byKey().property("write.spark.advisory-partition-size-bytes", 400_000))
            .with(Settings.SHUFFLE_PARTITIONS, 50)
            .with("spark.sql.adaptive.coalescePartitions.parallelismFirst", false)
            .comparedByDigest();
    String skewed =
        "SELECT id, if(id % 50 = 0, id % 7, 9), md5(string(id)), null FROM range(0, 60000, 1, 24)";

    Commits commits = twins.write("INSERT INTO {t} " + skewed);

    assertNative(commits.serac(), 60_000, 0);
    int stockFiles = commits.stock().dataFiles().size();
    assertThat(stockFiles).isGreaterThan(12);
    assertThat(commits.serac().dataFiles().size()).isCloseTo(stockFiles, withinPercentage(40));
    assertThat(commits.serac().run().plan()).contains("AQEShuffleRead coalesced and skewed");
  }

  @Test
  void rangesAreEvenWhenOneTaskHasNearlyAllRows() {
    TwinTables twins =
        TwinTables.of(TestTable.of("id bigint"))
            .prepare("ALTER TABLE {t} WRITE ORDERED BY id")
            .with(Settings.ADAPTIVE, false)
            .with(Settings.SHUFFLE_PARTITIONS, 4);

    Commit commit =
        twins
            .write("INSERT INTO {t} SELECT id FROM range(0, 400000, 1, 100) WHERE id < 4000")
            .serac();

    assertNative(commit, 4000, 4000);
    assertThat(commit.dataFiles())
        .hasSize(4)
        .allSatisfy(file -> assertThat(file.recordCount()).isBetween(750L, 1250L));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DELETE FROM {t} WHERE id % 9 = 0",
        "DELETE FROM {t} WHERE id IN (SELECT id * 9 FROM range(300))",
        "UPDATE {t} SET day = day + 500, k = 1 WHERE id % 9 = 0",
        """
        MERGE INTO {t} t USING (SELECT id * 90 id FROM range(50)) u ON t.id = u.id
        WHEN MATCHED AND u.id % 4 = 0 THEN DELETE
        WHEN MATCHED THEN UPDATE SET s = 'merged'
        WHEN NOT MATCHED THEN INSERT (id, k, s, day) VALUES (u.id, 1, string(u.id), null)
        """
      })
  void copyOnWriteKeepsASortedTableSorted(String command) {
    TwinTables twins =
        sorted(byKey().rowLevelMode("copy-on-write"))
            .prepare("INSERT INTO {t} " + rows(ROWS))
            .with(Settings.FILTERED_ROWS, 1)
            .with(Settings.RANGE_SAMPLE, ROWS)
            .with(Settings.SHUFFLE_PARTITIONS, 200)
            .comparedBy(
                "SELECT *, if(id < %d, _row_id, null), _last_updated_sequence_number FROM {t}"
                    .formatted(ROWS));

    Commits commits = twins.write(command);

    long written = commits.serac().metric(Commit.ROWS_WRITTEN);
    assertNative(commits.serac(), written, written);
    assertThat(commits.serac().run().nodes(SortMergeJoinExec.class))
        .as("joins, whose input AQE should coalesce")
        .allMatch(join -> join.toString().split("AQEShuffleRead").length > 2);
    twins.assertSameLayout();
    commits.assertSame(
        commit ->
            commit.snapshot().summary().entrySet().stream()
                .filter(entry -> entry.getKey().matches(".*(records|files|rows.*)"))
                .collect(Collectors.toSet()));
  }

  @ParameterizedTest
  @CsvSource({"8, 1000", "3, 1000", "13, 21"})
  void theZOrderKeyOfEachTypeIsIcebergs(int textBytes, int keyBytes) {
    String columns =
        "id bigint, i int, f float, d double, b boolean, s string, bin binary, day date,"
            + " at timestamp";
    String values =
        """
        INSERT INTO {t} SELECT id, if(id % 9 = 0, null, hash(id) % 3),
          float(element_at(array('-0.0', '0', 'NaN', '-1.5', '1.1', null), 1 + pmod(hash(id, 1), 6))),
          if(id % 5 = 0, null, 1 + hash(id, 2) / 1e17) * if(id % 2 = 0, 1, -1), hash(id, 3) > 0,
          if(id % 7 = 0, null, concat(repeat('a', pmod(hash(id, 4), 3)), repeat('é€😀', id % 3))),
          if(id % 11 = 0, null, unhex(repeat('f0', pmod(hash(id, 5), 15)))),
          date_add('1970-01-01', hash(id, 6) % 3), timestamp_micros(hash(id, 7) % 3000000)
        FROM range(0, 2000, 1, 1)
        """;
    TwinTables twins = TwinTables.of(TestTable.of(columns)).prepare(values);
    for (String order : List.of("i, f, b, id", "s, bin, id", "day, at, id", "d, id")) {
      String arguments =
          """
          strategy => 'sort', sort_order => 'zorder(%s)', options => map('rewrite-all', 'true',
            'var-length-contribution', '%d', 'max-output-size', '%d')
          """
              .formatted(order, textBytes, keyBytes);

      Commit commit =
          twins.write(table -> table.query(table.call("rewrite_data_files", arguments))).serac();

      assertThat(commit.metric("seracComputedRows")).as(order).isGreaterThanOrEqualTo(2000);
      twins.assertSameLayout();
    }
  }

  @Test
  void strictModeForAllFailsAShuffleThatIsLeftToSpark() {
    Statement insert =
        TestTable.of(COLUMNS)
            .create()
            .query("INSERT INTO {t} " + rows(10) + " DISTRIBUTE BY array(k)");

    insert.with(Settings.STRICT, true).run();
    assertThatThrownBy(insert.with(Settings.STRICT, "all")::run)
        .hasMessageContaining("a key is not a primitive column");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "s DESC NULLS LAST, id | 1",
        "zorder(day, s)        | 1",
        "day, id               | 3",
        "zorder(day, s)        | 3"
      })
  void compactionSortsAsStockDoes(String order, int rangesPerFile) {
    TwinTables twins =
        TwinTables.of(TestTable.of(COLUMNS))
            .prepare("INSERT INTO {t} " + rows(ROWS))
            .prepare("DELETE FROM {t} WHERE id % 3 = 0")
            .with(Settings.RANGE_SAMPLE, 10 * ROWS)
            .comparedBy("SELECT *, _row_id, _last_updated_sequence_number FROM {t}");
    String arguments =
        """
        strategy => 'sort', sort_order => '%s',
        options => map('rewrite-all', 'true', 'shuffle-partitions-per-file', '%d')
        """
            .formatted(order, rangesPerFile);

    Commits commits =
        twins.write(table -> table.query(table.call("rewrite_data_files", arguments)));

    assertNative(commits.serac(), 2000, 2000);
    twins.assertSameLayout();
  }

  /** With an ORC file the scan is stock's, and only the write is native. */
  @ParameterizedTest
  @CsvSource({"true, UPDATE", "true, MERGE", "false, UPDATE", "false, MERGE"})
  void copyOnWriteOverEqualityDeletesAndOrcFiles(boolean isSorted, String command) {
    TwinTables twins =
        TwinTables.ofNumbers(
                Numbers.table().version(2).rowLevelMode("copy-on-write").oneTask(), 2, 100)
            .each(table -> table.deleteKeys(List.of("id"), List.of(List.of(5L), List.of(150L))))
            .with(Settings.FILTERED_ROWS, 1);
    if (isSorted) {
      twins.prepare("ALTER TABLE {t} WRITE ORDERED BY data DESC");
    }
    String sql =
        command.equals("UPDATE")
            ? "UPDATE {t} SET data = 'updated' WHERE id % 5 = 0"
            : "MERGE INTO {t} t USING (SELECT id FROM range(0, 300, 5)) u ON t.id = u.id WHEN"
                + " MATCHED THEN UPDATE SET data = concat(data, '!')";

    assertThat(twins.write(sql).serac().metric(Commit.COLUMNAR_ROWS)).isGreaterThan(150);

    String orc = TwinTables.numbers(200, 300);
    twins.each(table -> Commands.append(table, orc, Map.of("write-format", "orc")).runStock());
    Commit mixed =
        twins.runLeniently(table -> table.query(sql).with(Settings.STRICT, false)).serac();

    assertThat(mixed.run().plan()).containsPattern("NotAccelerated: .*ORC");
    assertThat(mixed.metric(Commit.ROWS_WRITTEN)).isGreaterThan(100);
    assertThat(mixed.metric(Commit.SORTED_ROWS)).isEqualTo(isSorted ? 298 : 0);
  }

  @ParameterizedTest
  @CsvSource({
    "spark.serac.shuffle.enabled,    false, spark.serac.shuffle.enabled is false",
    "spark.serac.sort.enabled,       false, spark.serac.sort.enabled is false",
    "spark.serac.batchWrite.enabled, false, spark.serac.batchWrite.enabled is false",
    "spark.serac.retryOnStock,       true,  stock could not retry a task",
    "spark.serac.memory.max,         512k,  spark.serac.memory.max is less than 1m"
  })
  void sparkShufflesWhenASettingSaysSo(String setting, String value, String reason) {
    TwinTables twins = sorted(byKey()).withOnSerac(setting, value);

    Commit commit = twins.write("INSERT INTO {t} " + rows(ROWS)).serac();

    assertNative(commit, 0, 0);
    assertThat(commit.run().plan()).contains("[LeftToSpark: " + reason);
    twins.assertSameLayout();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT * FROM (%s) SORT BY struct(day, id)               | a key is not a primitive"
            + " column",
        "SELECT monotonically_increasing_id() id, k, s, day FROM (%s DISTRIBUTE BY k)"
            + "| a column must be computed after the shuffle"
      })
  void sparkShufflesWhatTheCoreCannot(String query, String reason) {
    TwinTables twins = TwinTables.of(TestTable.of(COLUMNS));

    Commit commit = twins.write("INSERT INTO {t} " + query.formatted(rows(ROWS))).serac();

    assertNative(commit, 0, 0);
    assertThat(commit.run().plan()).contains("[LeftToSpark: " + reason);
  }
}
