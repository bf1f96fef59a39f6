package io.serac.tests.changes;

import static io.serac.tests.support.Rows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.EncryptingCatalog;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Run;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Snapshot;
import org.apache.spark.sql.DataFrameReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Batch reads of {@code t.changes}, and {@code create_changelog_view}. */
class ChangeFeedTest {
  private static final String CHANGES =
      "SELECT _change_ordinal, _change_type, id, data FROM {t}.changes";

  /** Rows 0 to 3 are inserted, then 1 is deleted, and then 2 is updated. */
  private static TestTable threeCommits(TableBuilder builder) {
    TestTable table = builder.create();
    table.sql("INSERT INTO {t} SELECT id, 'old' FROM range(0, 4, 1, 1)");
    return table
        .sql("DELETE FROM {t} WHERE id = 1")
        .sql("UPDATE {t} SET data = 'new' WHERE id = 2");
  }

  private static List<Snapshot> snapshots(TestTable table) {
    List<Snapshot> all = new ArrayList<>();
    table.iceberg().snapshots().forEach(all::add);
    return all;
  }

  private static Statement read(TestTable table, Map<String, Object> options) {
    return Statement.of(
        "the feed with " + options,
        () -> {
          DataFrameReader reader = Spark.session().read();
          options.forEach((key, value) -> reader.option(key, value.toString()));
          return reader
              .table(table.name() + ".changes")
              .select("_change_ordinal", "_change_type", "id", "data");
        });
  }

  private static Statement view(TestTable table, String arguments) {
    return Statement.of(
        "the view with " + arguments,
        () -> {
          Spark.session()
              .sql(table.call("create_changelog_view", "changelog_view => 'feed'" + arguments));
          return Spark.session().table("feed").drop("_commit_snapshot_id");
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void deletesAndUpdatesOfAMergeOnReadTable(int version) {
    TestTable table = threeCommits(Numbers.table().version(version));
    table
        .query(CHANGES + " WHERE _change_ordinal > 0")
        .assertRows("1, 'DELETE', 1, 'old'", "2, 'DELETE', 2, 'old'", "2, 'INSERT', 2, 'new'");
    table
        .query("SELECT _change_type, count(*) FROM {t}.changes GROUP BY 1")
        .assertRows("'INSERT', 5", "'DELETE', 2");
    table
        .query("SELECT _pos, _deleted, _spec_id FROM {t}.changes WHERE _change_type = 'DELETE'")
        .assertRows("1, false, 0", "2, false, 0");
  }

  @Test
  void onCopyOnWriteItEqualsIcebergsOwnOverEveryRange() {
    TestTable table =
        threeCommits(
            Numbers.table()
                .version(2)
                .rowLevelMode("copy-on-write")
                .partitionedBy(spec -> spec.truncate("id", 2)));
    table
        .sql(table.call("rewrite_data_files", "options => map('rewrite-all', 'true')"))
        .sql("DELETE FROM {t} WHERE id < 2");
    table.query("SELECT * FROM {t}.changes").assertSameAsStock();
    table.query("SELECT * FROM {t}.changes WHERE id < 2").assertSameAsStock();
    List<Snapshot> all = snapshots(table);
    long second = all.get(1).timestampMillis();
    for (Map<String, Object> range :
        List.<Map<String, Object>>of(
            Map.of(
                "start-snapshot-id",
                all.get(0).snapshotId(),
                "end-snapshot-id",
                all.get(2).snapshotId()),
            Map.of("start-timestamp", second),
            Map.of("start-timestamp", second - 1, "end-timestamp", second),
            Map.of("end-timestamp", 1),
            Map.of("start-timestamp", Long.MAX_VALUE))) {
      read(table, range).mayReadNothing().assertSameAsStock();
    }
    view(table, ", identifier_columns => array('id')").assertSameAsStock();

    table
        .iceberg()
        .expireSnapshots()
        .expireSnapshotId(all.get(0).snapshotId())
        .cleanExpiredFiles(false)
        .commit();
    table.query("SELECT * FROM {t}.changes").assertSameAsStock();
  }

  @Test
  void theViewsOptions() {
    TestTable table = threeCommits(Numbers.table());
    String range =
        ", options => map('start-snapshot-id', '%d')"
            .formatted(snapshots(table).get(0).snapshotId());
    view(table, range + ", identifier_columns => array('id')")
        .assertRows(
            "1, 'old', 'DELETE', 0", "2, 'old', 'UPDATE_BEFORE', 1", "2, 'new', 'UPDATE_AFTER', 1");
    view(table, ", net_changes => true")
        .assertRows("0, 'old', 'INSERT', 0", "3, 'old', 'INSERT', 0", "2, 'new', 'INSERT', 2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge-on-read", "copy-on-write"})
  void rowIdsIdentifyTheRowsOfATableWithoutAKey(String mode) {
    TestTable table = Numbers.table().rowLevelMode(mode).create();
    table.sql("INSERT INTO {t} SELECT 7, string(id) FROM range(0, 3, 1, 1)");
    String range = "map('start-snapshot-id', '%d')".formatted(table.snapshotId());
    table.sql("UPDATE {t} SET data = 'new' WHERE data = '1'");
    String[] images = {"7, '1', 'UPDATE_BEFORE', 0, 1", "7, 'new', 'UPDATE_AFTER', 0, 1"};

    view(table, ", identifier_columns => array('_row_id'), options => " + range).assertRows(images);
    Spark.session()
        .sql(
            "CALL lake.system.create_changelog_view('%s', 'by_place', %s, true, array('_row_id'))"
                .formatted(table, range));
    Statement.sql("SELECT id, data, _change_type, _change_ordinal, _row_id FROM by_place")
        .assertRows(images);
    assertThat(view(table, ", identifier_columns => array('_row_id')").runNative().rows())
        .hasSize(5)
        .contains("7, 'new', 'UPDATE_AFTER', 1, 1");
    table
        .query("SELECT _row_id, _last_updated_sequence_number FROM {t}.changes WHERE data = 'new'")
        .assertRows("1, 2");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT id FROM {t} WHERE EXISTS (SELECT 1 FROM %s.changes WHERE _row_id = {t}.id)",
        "SELECT id FROM {t} WHERE id IN (SELECT _row_id FROM %s.changes)",
        "WITH ids AS (SELECT id FROM {t} WHERE id IN (SELECT _ROW_ID FROM %s.changes)) SELECT *"
            + " FROM ids",
        "SELECT id FROM {t} WHERE id IN (SELECT _row_id FROM IDENTIFIER('%s.changes'))",
        "SELECT DISTINCT id FROM %s.changes c WHERE EXISTS (SELECT 1 FROM {t} WHERE id = c._row_id)"
      })
  void aSubquerysRowIdIsItsFeedsAndNotTheOuterTables(String query) {
    TestTable outer = Numbers.table().create().sql("INSERT INTO {t} VALUES (100, 'a'), (1, 'b')");
    TestTable feed = threeCommits(Numbers.table());
    outer.query(query.formatted(feed)).assertRows("1");
  }

  @Test
  void rowsWithoutIdsCannotBeIdentifiedByThem() {
    TestTable table = threeCommits(Numbers.table().version(2));
    Statement view = view(table, ", identifier_columns => array('_row_id')");
    assertThat(view.failure().messages()).contains("needs format version 3");
    table.upgradeTo(3);
    assertThat(view.failure().messages()).contains("had no _row_id yet");
  }

  @Test
  void aRowThatSeveralDeletesNameIsReportedOnce() {
    TestTable table = Numbers.table().version(2).create();
    DataFile file = table.append(Numbers.rows(0, 6));
    table.deletePositions(file, position -> position < 2);
    table.deleteKeys(List.of("id"), List.of(row(1L), row(2L)));
    table.deleteKeys(List.of("id"), List.of(row(2L), row(3L)));
    table.upgradeTo(3);
    table.sql("DELETE FROM {t} WHERE id = 4");
    table.query("CALL serac.system.convert_equality_deletes('{t}')").run();
    table.sql("DELETE FROM {t}");

    assertThat(
            table
                .query(
                    "SELECT id FROM {t}.changes WHERE _change_type = 'DELETE' ORDER BY"
                        + " _change_ordinal, id")
                .runNative()
                .rows())
        .containsExactly("0", "1", "2", "3", "4", "5");
  }

  @Test
  void droppingADeleteInsertsItsRowsAgain() {
    TestTable table = Numbers.table().create();
    DeleteFile vector =
        table.deletePositions(table.append(Numbers.rows(0, 3)), position -> position == 1);
    table.newRowDelta().removeDeletes(vector).commit();
    table.query(CHANGES + " WHERE _change_ordinal = 2").assertRows("2, 'INSERT', 1, 'row 1'");
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void onlyThePagesWithChangedRowsAreRead(int version) {
    TestTable table = Numbers.table().version(version).pageRows(100).withoutDictionaries().create();
    DataFile touched = table.append(Numbers.rows(0, 5000));
    DataFile untouched = table.append(Numbers.rows(5000, 6000));
    long start = table.snapshotId();
    table.deletePositions(touched, position -> position == 2500);
    table.deleteKeys(List.of("id"), List.of(row(9999L)));
    table.iceberg().io().deleteFile(untouched.location());

    Run run =
        read(table, Map.of("start-snapshot-id", start)).assertRows("0, 'DELETE', 2500, 'row 2500'");
    assertThat(run.metric(Metrics.DATA_PAGES_READ)).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"orc", "avro", "encrypted"})
  void otherFilesGoThroughIcebergsReaderWithTheSameMasks(String kind) {
    TestTable table =
        kind.equals("encrypted")
            ? EncryptingCatalog.encrypt(Numbers.table().version(2).create())
            : Numbers.table().property("write.format.default", kind).create();
    table.sql("INSERT INTO {t} SELECT id, 'old' FROM range(0, 4, 1, 1)");
    table.sql("DELETE FROM {t} WHERE id = 1").sql("DELETE FROM {t} WHERE id < 3");
    Statement deletes = table.query(CHANGES + " WHERE _change_ordinal > 0");

    Run run = deletes.run();
    assertThat(run.rows())
        .containsExactlyInAnyOrder(
            "1, 'DELETE', 1, 'old'", "2, 'DELETE', 0, 'old'", "2, 'DELETE', 2, 'old'");
    assertThat(run.metric(Metrics.STOCK_SPLITS)).isPositive();
    assertThat(deletes.failure().messages()).contains(table.dataFiles().get(0).location());
  }

  @Test
  void aRangeWithAGapIsRefused() {
    TestTable table = threeCommits(Numbers.table());
    List<Long> ids = snapshots(table).stream().map(Snapshot::snapshotId).toList();
    table.iceberg().manageSnapshots().rollbackTo(ids.get(1)).commit();
    table.sql("DELETE FROM {t} WHERE id = 3");
    assertThat(read(table, Map.of("start-snapshot-id", ids.get(2))).failure().messages())
        .contains(ids.get(2) + " is not a parent ancestor", "rolled back");
    assertThat(read(table, Map.of("end-snapshot-id", 5)).failure().messages())
        .contains("Cannot find the end snapshot: 5");

    table.iceberg().expireSnapshots().expireSnapshotId(ids.get(0)).commit();
    for (Map<String, Object> range :
        List.<Map<String, Object>>of(
            Map.of(), Map.of("start-snapshot-id", ids.get(0)), Map.of("start-timestamp", 1))) {
      assertThat(read(table, range).failure().messages())
          .contains("Snapshot " + ids.get(0), "has expired", "as of snapshot " + ids.get(1));
    }
    read(table, Map.of("start-snapshot-id", ids.get(1))).assertRows("0, 'DELETE', 3, 'old'");
  }

  @Test
  void twoRangesInOneQueryShareNoExchange() {
    TestTable table = threeCommits(Numbers.table());
    table
        .query(
            """
            SELECT id FROM (SELECT /*+ REPARTITION(2) */ id FROM {t}.changes WHERE _change_ordinal = 1)
            UNION ALL SELECT id FROM (SELECT /*+ REPARTITION(2) */ id FROM {t}.changes WHERE _change_ordinal = 2)
            """)
        .assertRows("1", "2", "2");
  }

  @Test
  void theSwitchGivesIcebergsOwnChangelog() {
    Statement off =
        threeCommits(Numbers.table()).query(CHANGES).with("spark.serac.changes.enabled", false);
    assertThat(off.failure().messages()).contains("Delete files are currently not supported");
    Run appends =
        Numbers.table()
            .create()
            .sql("INSERT INTO {t} VALUES (1, 'a')")
            .query(CHANGES)
            .with("spark.serac.changes.enabled", false)
            .run();
    assertThat(appends.rows()).containsExactly("0, 'INSERT', 1, 'a'");
    assertThat(appends.plan()).contains("NotAccelerated");
  }
}
