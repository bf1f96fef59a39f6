package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.write.support.Commands;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.TwinTables;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A copy-on-write command carries a file's other rows to its replacement in batches. */
class FileRewriteTest {
  private static final int FILE_ROWS = 1000;
  private static final String LINEAGE =
      "SELECT *, if(_row_id < 3000, _row_id, null), _last_updated_sequence_number FROM {t}";
  private static final String DELETE = "DELETE FROM {t} WHERE id IN (5, 2005)";
  private static final String UPDATE = "UPDATE {t} SET data = 'updated' WHERE id % 2000 = 7";
  private static final String CHANGES = "(SELECT id, 'new' data FROM range(2100, 3100, 50))";
  private static final String UPSERT = merge(CHANGES, "WHEN NOT MATCHED THEN INSERT *");
  private static final AtomicLong CALLS = new AtomicLong();

  private static String merge(String source, String more) {
    return "MERGE INTO {t} t USING %s s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * %s"
        .formatted(source, more);
  }

  private static TableBuilder partitioned() {
    return Numbers.table().partitionedBy(by -> by.truncate("id", FILE_ROWS));
  }

  /** Three files, in which each row's id is its {@code _row_id}. */
  private static TwinTables fixture(TableBuilder table) {
    return TwinTables.ofNumbers(table.rowLevelMode("copy-on-write"), 3, FILE_ROWS)
        .with(Settings.FILTERED_ROWS, 1);
  }

  /** What a snapshot's summary says, apart from sizes, counts of files and who wrote it. */
  private static Map<String, String> counts(Commit commit) {
    Map<String, String> summary = new TreeMap<>(commit.snapshot().summary());
    summary.keySet().removeIf(key -> !key.matches(".*(records|rows).*|deleted-data-files"));
    return summary;
  }

  private static long rowsFromFileToFile(Commit commit) {
    long arranged =
        Math.max(commit.metric(Commit.SHUFFLED_ROWS), commit.metric(Commit.SORTED_ROWS));
    return commit.metric(Commit.COLUMNAR_ROWS) - arranged;
  }

  @ParameterizedTest
  @CsvSource({"2, false, true", "3, false, false", "3, true, true", "2, true, false"})
  void rowsStayInBatches(int version, boolean isPartitioned, boolean isAdaptive) {
    TwinTables twins =
        fixture((isPartitioned ? partitioned() : Numbers.table()).version(version))
            .comparedBy(version == 3 ? LINEAGE : "SELECT * FROM {t}")
            .with(Settings.ADAPTIVE, isAdaptive)
            .with(Settings.BATCH_SIZE, 300);

    for (String command : new String[] {DELETE, UPDATE}) {
      Commits commits = twins.write(command);

      Commit commit = commits.serac();
      assertThat(rowsFromFileToFile(commit)).isEqualTo(2 * FILE_ROWS - 2);
      assertThat(commit.dataFiles().size()).isBetween(1, 2);
      twins.assertSame("SELECT sum(record_count) FROM {t}.files");
    }
  }

  @ParameterizedTest
  @CsvSource({"2, false, true", "3, false, false", "3, true, true", "2, true, false"})
  void aMergeJoinsOnlyTheRowsThatMayMatch(int version, boolean isPartitioned, boolean isAdaptive) {
    TwinTables twins =
        fixture((isPartitioned ? partitioned() : Numbers.table()).version(version))
            .comparedBy(version == 3 ? LINEAGE : "SELECT * FROM {t}")
            .with(Settings.ADAPTIVE, isAdaptive);

    Commits commits = twins.write(UPSERT);

    // The source matches 18 rows of one file, and the filter lets a few others into the join.
    assertThat(rowsFromFileToFile(commits.serac())).isBetween(950L, FILE_ROWS - 18L);
    commits.assertSame(FileRewriteTest::counts);
    twins.run(merge(CHANGES, "").replace("UPDATE SET *", "DELETE"));
  }

  @Test
  void deletedRowsStayDeleted() {
    TwinTables twins =
        fixture(Numbers.table())
            .comparedBy(LINEAGE)
            .prepare("ALTER TABLE {t} SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')")
            .prepare("DELETE FROM {t} WHERE id % 3 = 0");

    Commits merged = twins.write(UPSERT);

    merged.assertSame(FileRewriteTest::counts);
    assertThat(rowsFromFileToFile(merged.serac())).isPositive();
    assertThat(rowsFromFileToFile(twins.write(UPDATE).serac())).isPositive();
  }

  @ParameterizedTest
  @ValueSource(strings = {"=", "<=>"})
  void rowsWithNullKeysAreKept(String equals) {
    TwinTables twins =
        fixture(Numbers.table())
            .prepare(
                "INSERT INTO {t} SELECT /*+ COALESCE(1) */ * FROM VALUES (NULL, 'a'), (-1, 'b')");
    String source = "(SELECT * FROM VALUES (NULL, 'c'), (-1L, 'd') v(id, data))";

    Commit commit =
        twins.write(merge(source, "WHEN NOT MATCHED THEN INSERT *").replace("=", equals)).serac();

    assertThat(commit.nodesNamed("SeracFeedBatches")).hasSize(1);
  }

  @Test
  void anEmptySource() {
    String source = "(SELECT id, 'x' data FROM range(9) WHERE id > 9)";

    Commits commits = fixture(Numbers.table()).run(merge(source, "WHEN NOT MATCHED THEN INSERT *"));

    assertThat(commits.serac().nodesNamed("SeracFeedBatches")).hasSize(1);
  }

  @Test
  void aRowThatIsMatchedTwiceFailsTheMerge() {
    TwinTables twins = fixture(Numbers.table());
    String command = merge("(SELECT id DIV 2 id, string(id) data FROM range(2))", "");

    Commit commit =
        Spark.with(
            Map.of(Settings.FILTERED_ROWS, "1"),
            () -> {
              assertThat(Commands.explain(twins.serac(), command)).contains("SeracFeedBatches");
              return Commit.failing(
                  twins.serac(), twins.serac().query(command), "MERGE_CARDINALITY_VIOLATION");
            });

    assertThat(commit.snapshots()).isEmpty();
  }

  /** Each search for the files to rewrite then finds another file. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSourceThatKeepsChangingLosesNoRow(boolean isAdaptive) {
    UDF1<Long, Long> key = id -> CALLS.getAndIncrement() % 3 * FILE_ROWS;
    Spark.session().udf().register("next_file", key, DataTypes.LongType);
    var table = fixture(Numbers.table()).serac();

    Commit commit =
        Commit.of(
            table,
            table
                    .query(merge("(SELECT next_file(id) id, 'new' data FROM range(1) LIMIT 1)", ""))
                    .with(Settings.FILTERED_ROWS, 1)
                    .with(Settings.ADAPTIVE, isAdaptive)
                    .with("spark.sql.execution.reuseSubquery", false)
                    .with("spark.sql.exchange.reuse", false)
                ::run);

    assertThat(commit.nodesNamed("SeracFeedBatches")).hasSize(1);
    table.query("SELECT count(*), count(DISTINCT id) FROM {t}").assertRows("3000, 3000");
  }

  @Test
  void stockReadersAndWritersTakeTheSamePlan() {
    TwinTables twins =
        fixture(partitioned()).comparedBy(LINEAGE).withOnSerac(Settings.MAX_MEMORY, "1k");

    for (String command : new String[] {DELETE, UPDATE, UPSERT}) {
      Commit commit = twins.runLeniently(table -> table.query(command)).serac();

      assertThat(commit.nodesNamed("SeracFeedBatches")).hasSize(1);
      assertThat(commit.metric("seracStockWriters")).isPositive();
    }
  }

  @Test
  void expressionsThatAreNotNativeStillNeedNoShuffle() {
    TwinTables twins = fixture(partitioned()).comparedBy(LINEAGE);
    String command = "UPDATE {t} SET data = reverse(data) WHERE md5(data) LIKE 'a%'";

    assertThat(Commands.explain(twins.serac(), command)).doesNotContain("REBALANCE");
    assertThat(rowsFromFileToFile(twins.write(command).serac())).isZero();
  }

  static Stream<Arguments> commandsThatStay() {
    String properties = "SET TBLPROPERTIES ('%s' = '%s')";
    String unchanged = properties.formatted("comment", "none");
    return Stream.of(
        Arguments.of("WRITE ORDERED BY data", DELETE, "sorted as they are written"),
        Arguments.of("ADD PARTITION FIELD bucket(2, id)", UPSERT, "an earlier partitioning"),
        Arguments.of(
            properties.formatted("write.update.distribution-mode", "range"), UPDATE, "by range"),
        Arguments.of(unchanged, "UPDATE {t} SET id = 1 WHERE id = 2001", "other partitions"),
        Arguments.of(
            unchanged, "DELETE FROM {t} WHERE id IN (SELECT id FROM range(3))", "straight from"),
        Arguments.of(
            unchanged,
            UPSERT + " WHEN NOT MATCHED BY SOURCE AND t.id = 1 THEN DELETE",
            "source does not match"),
        Arguments.of(unchanged, UPSERT.replace("t.id =", "t.id + 1 ="), "is computed"));
  }

  @ParameterizedTest
  @MethodSource("commandsThatStay")
  void theReasonIsGiven(String alteration, String command, String reason) {
    TwinTables twins = fixture(partitioned()).prepare("ALTER TABLE {t} " + alteration);

    Commit commit = twins.write(command).serac();

    assertThat(commit.run().plan()).containsPattern("\\[LeftToSpark: [^]]*" + reason);
    assertThat(rowsFromFileToFile(commit)).isZero();
  }

  @Test
  void smallFilesAreStillJoined() {
    TwinTables twins =
        TwinTables.ofNumbers(
            Numbers.table().rowLevelMode("copy-on-write").taskPerRowGroup(), 8, 10);

    Commits commits = twins.write("DELETE FROM {t} WHERE id % 10 = 0");

    assertThat(commits.serac().run().plan()).contains("joins the table's small files");
    commits.assertSame(commit -> commit.dataFiles().size());
  }

  @ParameterizedTest
  @ValueSource(strings = {"fileRewrite", "batchWrite"})
  void eachSwitchKeepsRowsOutOfBatches(String name) {
    TwinTables twins = fixture(Numbers.table()).with("spark.serac." + name + ".enabled", false);

    assertThat(rowsFromFileToFile(twins.write(DELETE).serac())).isZero();
    assertThat(rowsFromFileToFile(twins.write(UPSERT).serac())).isZero();
  }
}
