package io.serac.tests.maintenance;

import static io.serac.tests.support.Rows.row;
import static io.serac.tests.support.Rows.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.serac.tests.support.IcebergRelease;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.ObservedFileIo;
import io.serac.tests.support.TestTable;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** Which rows a conversion puts in deletion vectors, and which equality files it removes. */
class ConversionTest {
  private static final List<String> ID = List.of("id");

  @Test
  void replacesEqualityFilesWithVectorsAndTouchesNoDataFile() {
    Ledger ledger = Ledger.unpartitioned().deleteKeys(0, 49).upsert("new", 60, 61, 62);
    TestTable table = ledger.table();
    long start = table.snapshotId();
    List<String> dataFiles = Storage.dataLocations(table);

    assertThat(Conversion.run(table)).isEqualTo(new Conversion(2, 2, 5, 2, 1));

    assertThat(Storage.deleteFiles(table))
        .extracting(DeleteFile::referencedDataFile, DeleteFile::recordCount)
        .containsExactlyInAnyOrder(
            tuple(ledger.fileOf(0).location(), 2L), tuple(ledger.fileOf(60).location(), 3L));
    assertThat(Storage.dataLocations(table)).containsExactlyInAnyOrderElementsOf(dataFiles);
    Snapshot commit = table.iceberg().currentSnapshot();
    assertThat(commit.parentId()).isEqualTo(start);
    assertThat(commit.operation()).isEqualTo("delete");
    assertThat(commit.summary())
        .containsKey("serac.version")
        .containsEntry("total-equality-deletes", "0");
    String lineage = "SELECT id, _row_id, _last_updated_sequence_number FROM {t}";
    table.query(lineage).assertSameAs(table.query(lineage + " VERSION AS OF " + start));
    ledger.assertSound();

    assertThat(Conversion.run(table)).isEqualTo(Conversion.NOTHING);
    assertThat(table.snapshotId()).isEqualTo(commit.snapshotId());
  }

  @Test
  void withNothingToDoCommitsNothing() {
    TestTable empty = Ledger.builder().create();
    TestTable onlyVectors = Ledger.unpartitioned().deletePositions(1).table();

    assertThat(Conversion.run(empty)).isEqualTo(Conversion.NOTHING);
    assertThat(Conversion.run(onlyVectors)).isEqualTo(Conversion.NOTHING);

    assertThat(Storage.snapshots(empty)).isEmpty();
    assertThat(Storage.snapshots(onlyVectors)).hasSize(2);
  }

  @Test
  void keyThatWasUpsertedAgainAndAgainKeepsItsLastRow() {
    Ledger ledger = Ledger.partitioned().upsert("first", 1, 2).upsert("second", 1).deleteKeys(2);
    ledger.upsert("third", 1, 2);

    assertThat(Conversion.run(ledger.table())).isEqualTo(new Conversion(4, 3, 5, 3, 1));
    ledger.assertSound();
  }

  @Test
  void mergesIntoEarlierVectorsAndLeavesThoseThatGainNothing() {
    Ledger ledger = Ledger.unpartitioned().deletePositions(1, 2, 51).deleteKeys(2, 3, 51);
    String earlier = Storage.vectors(ledger.table()).get(0).location();

    assertThat(Conversion.run(ledger.table())).isEqualTo(new Conversion(1, 2, 1, 1, 1));

    assertThat(Storage.deleteFiles(ledger.table()))
        .extracting(DeleteFile::recordCount, file -> file.location().equals(earlier))
        .containsExactlyInAnyOrder(tuple(3L, false), tuple(1L, true));
    ledger.assertSound();
  }

  @Test
  void removesEqualityFilesThatDeleteNoRow() {
    Ledger ledger = Ledger.unpartitioned().deleteKeys(-1, 1000).deleteKeys(2000);

    assertThat(Conversion.run(ledger.table())).isEqualTo(new Conversion(2, 6, 0, 0, 1));

    assertThat(Storage.deleteFiles(ledger.table())).isEmpty();
    ledger.assertSound();
  }

  @Test
  void keepsThePositionDeletesOfAnUpgradedTable() {
    Ledger ledger = Ledger.empty(Ledger.builder().version(2)).fill();
    ledger.deletePositions(1).deletePositions(51, 101).deleteKeys(2, 51, 52);
    ledger.table().upgradeTo(3);

    assertThat(Conversion.run(ledger.table())).isEqualTo(new Conversion(1, 2, 2, 2, 1));

    // The file that two data files share is still needed by one of them.
    assertThat(Storage.deleteFiles(ledger.table()))
        .extracting(DeleteFile::format, DeleteFile::recordCount)
        .containsExactlyInAnyOrder(
            tuple(FileFormat.PUFFIN, 2L),
            tuple(FileFormat.PUFFIN, 2L),
            tuple(FileFormat.PARQUET, 2L));
    ledger.assertSound();
  }

  @Test
  void vectorsTakeTheSpecOfTheirDataFile() {
    Ledger ledger = Ledger.empty(Ledger.builder()).fill().partition();
    ledger.table().append(ledger.expectRows(300, 310));
    ledger.deleteKeysGlobally(299, 300);

    assertThat(Conversion.run(ledger.table())).isEqualTo(new Conversion(1, 2, 2, 2, 1));

    assertThat(Storage.vectors(ledger.table()))
        .extracting(DeleteFile::specId)
        .containsExactlyInAnyOrder(0, 1);
    ledger.assertSound();
  }

  @Test
  void positionsCountFromTheStartOfAFileOfManyRowGroups() {
    TestTable table = Numbers.table().rowGroupRows(3000).pageRows(500).taskPerRowGroup().create();
    table.append(Numbers.rows(0, 10_000));
    table.deleteKeys(ID, rows(1000, i -> row(7000L + 3 * i)));

    assertThat(Conversion.run(table)).isEqualTo(new Conversion(1, 1, 1000, 1, 1));

    table.query("SELECT * FROM {t}").assertSameAsStock();
    table
        .query("SELECT * FROM {t}")
        .assertRows(Numbers.expected(10_000, id -> id < 7000 || id % 3 != 1));
  }

  @Test
  void keysThatAreNullNestedPromotedOrDropped() {
    IcebergRelease.skipBefore("1.11", "cannot plan a scan once an equality key is dropped");
    TestTable table = TestTable.of("id int, name string, point struct<x: int>, gone int").create();
    table.append(rows(8, i -> row(i, i % 2 == 0 ? null : "odd", row(i), i)));
    table.deleteKeys(List.of("id", "name"), List.of(row(0, null), row(1, null), row(3, "odd")));
    table.deleteKeys(List.of("point.x"), List.of(row(row(4))));
    table.deleteKeys(List.of("gone"), List.of(row(5)));
    table
        .iceberg()
        .updateSchema()
        .updateColumn("id", Types.LongType.get())
        .deleteColumn("gone")
        .commit();

    assertThat(Conversion.run(table)).isEqualTo(new Conversion(3, 1, 4, 1, 1));

    assertThat(table.query("SELECT id FROM {t}").runStock().rows())
        .containsExactly("1", "2", "6", "7");
  }

  @Test
  void readsOnlyTheKeyColumns() {
    TestTable table = Numbers.table().create();
    table.sql("INSERT INTO {t} SELECT id, sha2(string(id), 512) FROM range(0, 50000, 1, 1)");
    table.deleteKeys(ID, List.of(row(0L), row(49_999L)));
    DataFile file = table.dataFiles().get(0);

    assertThat(Conversion.run(ObservedFileIo.observe(table)))
        .isEqualTo(new Conversion(1, 1, 2, 1, 1));

    assertThat(ObservedFileIo.takeBytesRead(file)).isBetween(1L, file.fileSizeInBytes() / 5);
  }

  @Test
  void commitsInGroupsOfPartitions() {
    Ledger ledger = Ledger.partitioned().deleteKeys(1, 51, 101, 151, 201, 251);
    long start = ledger.table().snapshotId();

    assertThat(Conversion.of(Conversion.callByPartition(ledger.table())))
        .isEqualTo(new Conversion(3, 6, 6, 6, 3));

    assertThat(Storage.snapshotsAfter(ledger.table(), start))
        .hasSize(3)
        .allSatisfy(
            commit ->
                assertThat(commit.summary())
                    .containsEntry("added-dvs", "2")
                    .containsEntry("removed-equality-delete-files", "1")
                    .containsEntry("changed-partition-count", "1"));
    ledger.assertSound();
  }

  @Test
  void globalFileOutlastsEveryGroupThatNeedsIt() {
    Ledger ledger = Ledger.partitioned().deleteKeysGlobally(1, 101, 299);
    long start = ledger.table().snapshotId();

    assertThat(Conversion.of(Conversion.callByPartition(ledger.table())))
        .isEqualTo(new Conversion(1, 6, 3, 3, 4));

    List<Snapshot> commits = Storage.snapshotsAfter(ledger.table(), start);
    assertThat(commits)
        .extracting(Snapshot::operation)
        .containsExactly("delete", "delete", "delete", "overwrite");
    for (Snapshot commit : commits) {
      assertThat(commit.summary()).containsKey("serac.version");
      ledger.assertReads("SELECT * FROM {t} VERSION AS OF " + commit.snapshotId(), ledger.rows());
    }
    assertThat(Storage.equalityFiles(ledger.table())).isEmpty();
  }
}
