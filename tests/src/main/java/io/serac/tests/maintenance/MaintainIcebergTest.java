package io.serac.tests.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.serac.tests.support.Io;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Spark;
import io.serac.tests.support.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code maintain} does what pays for an Iceberg table, and changes no row. */
class MaintainIcebergTest {
  private static final String DRY_RUN = "dry_run => true";

  /** Each upsert adds a data file and an equality delete file to the first partition. */
  private static Ledger afterUpserts(Ledger ledger, int count) {
    IntStream.range(0, count).forEach(id -> ledger.upsert("new", id));
    return ledger;
  }

  private static Maintained maintain(Ledger ledger, String... arguments) {
    return Maintained.call(ledger.table().name(), arguments);
  }

  private static void assertHealthy(Ledger ledger) {
    long snapshot = ledger.table().snapshotId();
    assertThat(maintain(ledger).steps()).isEmpty();
    assertThat(ledger.table().snapshotId()).isEqualTo(snapshot);
    ledger.assertSound();
  }

  @Test
  void aCdcTableIsConvertedCompactedAndThenLeftAlone() {
    Ledger ledger = afterUpserts(Ledger.partitioned(), 6);
    String lineage = "SELECT id, _row_id, _last_updated_sequence_number FROM {t}";
    List<String> before = ledger.table().query(lineage).runNative().rows();
    int snapshots = Storage.snapshots(ledger.table()).size();

    Maintained planned = maintain(ledger, DRY_RUN);
    assertThat(Storage.snapshots(ledger.table())).hasSize(snapshots);
    Maintained done = maintain(ledger);

    assertThat(planned.steps())
        .containsExactly(
            "convert equality deletes: planned", "compact: planned", "rewrite manifests: planned");
    assertThat(done.steps()).containsExactly("convert equality deletes: done", "compact: done");
    assertThat(done.change(0, "deleted_keys")).containsExactly(6L, 0L);
    assertThat(done.reason(1)).isEqualTo("8 small files");
    assertThat(done.change(1, "data_files")).containsExactly(12L, 5L);
    assertThat(done.change(1, "delete_files")).containsExactly(1L, 0L);
    assertThat(done.bytes(1)).isEqualTo(planned.bytes(1));
    assertThat(Storage.snapshots(ledger.table()).subList(snapshots, snapshots + 2))
        .extracting(snapshot -> snapshot.summary().get("serac.maintain"))
        .containsExactly("convert equality deletes", "compact");
    assertThat(ledger.table().query(lineage).runNative().rows())
        .containsExactlyInAnyOrderElementsOf(before);
    assertHealthy(ledger);
  }

  @Test
  void onlyAFileWithManyDeletedRowsIsRewrittenAndInTheTablesOrder() {
    Ledger ledger =
        Ledger.empty(Ledger.builder().property("write.target-file-size-bytes", 2000)).fill();
    ledger.deletePositions(LongStream.concat(LongStream.range(0, 20), LongStream.of(70)).toArray());
    ledger.table().sql("ALTER TABLE {t} WRITE ORDERED BY id DESC");

    Maintained done = maintain(ledger);

    assertThat(done.steps()).containsExactly("compact: done");
    assertThat(done.bytes(0)).isEqualTo(ledger.fileOf(0).fileSizeInBytes());
    assertThat(done.change(0, "deleted_rows")).containsExactly(21L, 1L);
    assertThat(
            ledger
                .table()
                .query("SELECT id FROM {t} WHERE _file LIKE '%-serac.parquet' AND _pos = 0")
                .runStock()
                .rows())
        .containsExactly("49");
    assertHealthy(ledger);
  }

  @Test
  void version2LosesItsEqualityDeletesByCompaction() {
    Ledger ledger = afterUpserts(Ledger.empty(Ledger.builder().version(2)).partition().fill(), 4);

    Maintained done = maintain(ledger);

    assertThat(done.steps()).startsWith("compact: done", "remove dangling deletes: done");
    assertThat(done.change(1, "delete_files")).endsWith(0L);
    assertHealthy(ledger);
  }

  @Test
  void aConditionAndALimitBoundTheRewrite() {
    Ledger ledger = Ledger.partitioned();
    IntStream.range(0, 3).forEach(round -> ledger.upsert("new", round, 100 + round, 200 + round));

    assertThat(maintain(ledger, "max_bytes => 10").steps()).contains("compact: over limit");
    Maintained one = maintain(ledger, "where => 'part = 1'");
    Maintained limited = maintain(ledger, "max_bytes => " + one.bytes(0) * 3 / 2);

    assertThat(one.change(0, "data_files")).containsExactly(15L, 11L);
    assertThat(limited.change(0, "data_files")).containsExactly(11L, 7L);
    assertThat(limited.reason(0)).contains("The limit leaves");
    ledger.assertSound();
  }

  @Test
  void aDeleteFileThatOutlivesItsDataCausesNoSecondRewrite() {
    TestTable table =
        Numbers.table().version(2).property("write.delete.granularity", "partition").create();
    table.append(Numbers.rows(0, 50));
    table.append(Numbers.rows(50, 100));
    table.sql("DELETE FROM {t} WHERE id % 2 = 0");

    assertThat(Maintained.call(table.name()).steps()).containsExactly("compact: done");
    assertThat(Maintained.call(table.name()).steps()).isEmpty();
    table.query("SELECT * FROM {t}").assertRows(Numbers.expected(100, id -> id % 2 == 1));
  }

  @Test
  void filesThatMoveToANewPartitioningAreJoinedInTheSameCall() {
    TestTable table = Numbers.table().create();
    IntStream.range(0, 5).forEach(file -> table.append(Numbers.rows(file * 2, file * 2 + 2)));
    table.sql("ALTER TABLE {t} ADD PARTITION FIELD truncate(100, id)");
    IntStream.range(10, 14)
        .forEach(id -> table.sql("INSERT INTO {t} VALUES (%d, 'row %1$d')".formatted(id)));

    Maintained done = Maintained.call(table.name());

    assertThat(done.steps()).startsWith("compact: done", "compact: done");
    assertThat(done.change(1, "data_files")).containsExactly(5L, 1L);
    assertThat(Maintained.call(table.name()).steps()).isEmpty();
    table.query("SELECT * FROM {t}").assertRows(Numbers.expected(14, id -> true));
  }

  @Test
  void whatTheSettingsForbidIsLeftOut() {
    Ledger ledger = afterUpserts(Ledger.unpartitioned(), 1);
    String name =
        ledger.table().sql("ALTER TABLE {t} SET TBLPROPERTIES ('gc.enabled' = 'false')").name();

    Maintained planned =
        Spark.with(
            Map.of("spark.serac.tables.exclude", name),
            () -> maintain(ledger, DRY_RUN, "retention => '0 hours'"));

    assertThat(planned.steps())
        .startsWith("compact: planned")
        .endsWith("expire snapshots: refused");
  }

  @Test
  void manifestsAreJoined() {
    Ledger ledger = Ledger.empty(Ledger.builder()).partition();
    LongStream.range(0, 6)
        .forEach(part -> ledger.table().append(ledger.expectRows(part * 100, part * 100 + 1)));

    Maintained done = maintain(ledger);

    assertThat(done.steps()).containsExactly("rewrite manifests: done");
    assertThat(done.change(0, "manifests")).containsExactly(6L, 1L);
    assertHealthy(ledger);
  }

  @Test
  void filesLeaveStorageOnlyWithARetention() throws IOException {
    Ledger ledger = Ledger.unpartitioned();
    Path folder = Io.pathOf(ledger.table().iceberg().location());
    Path young = Files.writeString(folder.resolve("young.parquet"), "a running write");
    Path old = Files.writeString(folder.resolve("old.parquet"), "a failed write");
    Files.setLastModifiedTime(old, FileTime.from(Instant.now().minus(Duration.ofDays(4))));
    Path compacted = Io.pathOf(ledger.fileOf(0).location());

    maintain(ledger);
    assertThat(maintain(ledger, "retention => '5 days'").steps()).isEmpty();
    assertThat(maintain(ledger, "retention => '0 hours'", DRY_RUN).steps())
        .containsExactly("expire snapshots: planned", "remove orphan files: planned");
    assertThat(List.of(old, compacted)).allMatch(Files::exists);
    Maintained done = maintain(ledger, "retention => '0 hours'");

    assertThat(done.change(0, "snapshots")).containsExactly(2L, 1L);
    assertThat(List.of(old, compacted)).noneMatch(Files::exists);
    Files.delete(young);
    ledger.assertSound();
  }

  @Test
  void aWritersUpsertSurvivesAndItsDeleteWins() {
    Ledger upserted = Ledger.unpartitioned();
    Race first = Race.on(upserted).beforeCommit(upserted.prepareUpsert("rival", 7));
    Ledger deleted = Ledger.unpartitioned();
    Race second = Race.on(deleted).beforeCommit(() -> deleted.deletePositions(7));

    assertThat(Maintained.call(first.table().name()).steps()).startsWith("compact: done");
    assertThat(Maintained.call(second.table().name()).steps()).containsExactly("compact: conflict");

    upserted.assertSound();
    deleted.assertSound();
  }

  @Test
  void aRollbackKeepsADeleteFileThatWasDangling() {
    Ledger ledger = Ledger.empty(Ledger.builder().version(2)).partition().fill().deleteKeys(7);
    long beforeCompaction = ledger.table().snapshotId();
    ledger.prepareCompaction(0).run();
    Race race =
        Race.on(ledger)
            .beforeCommit(
                () ->
                    ledger
                        .table()
                        .iceberg()
                        .manageSnapshots()
                        .rollbackTo(beforeCompaction)
                        .commit());

    assertThat(Maintained.call(race.table().name()).steps())
        .containsExactly("remove dangling deletes: conflict");

    ledger.assertReads("SELECT * FROM {t}", ledger.rows());
  }

  @Test
  void aRunThatDiesAtAnyCommitLeavesASoundTableForTheNext() {
    Ledger ledger = afterUpserts(Ledger.partitioned(), 4);
    Runnable die =
        () -> {
          throw new IllegalStateException("killed");
        };
    Race race = Race.on(ledger).beforeCommit(die).beforeCommit(() -> {}).beforeCommit(die);

    for (int run = 0; run < 2; run++) {
      assertThatThrownBy(() -> Maintained.call(race.table().name()))
          .hasStackTraceContaining("killed");
      ledger.assertReads("SELECT * FROM {t}", ledger.rows());
    }

    assertThat(maintain(ledger).steps()).startsWith("compact: done");
    ledger.assertReads("SELECT * FROM {t}", ledger.rows());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "retention => 'soon' | retention",
        "retention => '-1 day' | retention",
        "where => 'nope = 1' | nope"
      })
  void aBadArgumentIsRefusedBeforeAnyCommit(String argument, String named) {
    Ledger ledger = Ledger.unpartitioned();

    assertThatThrownBy(() -> maintain(ledger, argument)).hasMessageContaining(named);

    assertThat(Storage.snapshots(ledger.table())).hasSize(1);
  }

  @Test
  void aTableWithNoSnapshotNeedsNothing() {
    assertThat(maintain(Ledger.empty(Ledger.builder()), "retention => '1 day'").steps()).isEmpty();
  }
}
