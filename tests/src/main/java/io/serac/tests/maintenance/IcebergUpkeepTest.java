package io.serac.tests.maintenance;

import static io.serac.tests.maintenance.Compaction.REWRITE_ALL;
import static io.serac.tests.maintenance.Procedures.options;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Io;
import io.serac.tests.support.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;

/** The maintenance that stays Iceberg's, on the files that Serac wrote. */
class IcebergUpkeepTest {
  @Test
  void expiryKeepsAPuffinFileWhileOneOfItsVectorsLives() {
    Ledger ledger = Ledger.empty(Ledger.builder().oneTask()).fill().deleteKeys(1, 51);
    Conversion.run(ledger.table());
    ledger.delete(2);

    Procedures.expireAllButCurrent(ledger.table());

    assertThat(Storage.vectors(ledger.table())).hasSize(2);
    ledger.assertSound();
  }

  @Test
  void orphanRemovalTakesOnlyTheOrphan() throws IOException {
    TestTable table = maintained().table();
    List<Path> files = Storage.onDisk(table);
    Path orphan =
        Files.createFile(Io.pathOf(table.iceberg().location()).resolve("data/orphan.puffin"));
    for (Path file : Storage.onDisk(table)) {
      Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofDays(30))));
    }

    List<String> removed = Procedures.call(table, "remove_orphan_files").run().rows();

    assertThat(removed).singleElement().asString().contains(orphan.toString());
    assertThat(Storage.onDisk(table)).containsExactlyInAnyOrderElementsOf(files);
  }

  @Test
  void rewrittenManifestsKeepRowsAndBounds() {
    Ledger ledger = maintained();
    Table table = ledger.table().iceberg();
    assertThat(table.currentSnapshot().dataManifests(table.io())).hasSizeGreaterThan(1);

    Procedures.call(ledger.table(), "rewrite_manifests").run();

    assertThat(ledger.table().iceberg().currentSnapshot().dataManifests(table.io())).hasSize(1);
    ledger.assertReads("SELECT data FROM {t} WHERE id = 102", List.of("'merged'"));
    ledger.assertSound();
  }

  @Test
  void rewriteOfPositionDeletesBesideConvertedOnes() {
    Ledger ledger = Ledger.empty(Ledger.builder().version(2)).fill();
    ledger.deletePositions(1, 51).deleteKeys(2).table().upgradeTo(3);
    Conversion.run(ledger.table());

    // It scans a metadata table and writes with Iceberg's own writer.
    Procedures.call(ledger.table(), "rewrite_position_delete_files", options(REWRITE_ALL)).run();

    assertThat(Storage.deleteFiles(ledger.table()))
        .extracting(DeleteFile::format)
        .containsExactly(FileFormat.PUFFIN, FileFormat.PUFFIN);
    ledger.assertSound();
  }

  @Test
  void timeTravelAndRollback() {
    Ledger ledger = Ledger.partitioned().upsert("new", 1, 101);
    TestTable table = ledger.table();
    long start = table.snapshotId();
    Conversion.run(table);
    Compaction.call(table, options(REWRITE_ALL)).run();
    List<Snapshot> upkeep = Storage.snapshotsAfter(table, start);
    table.query("DELETE FROM {t} WHERE id % 2 = 0").runNative();

    assertThat(upkeep).extracting(Snapshot::operation).containsExactly("delete", "replace");
    for (Snapshot snapshot : upkeep) {
      ledger.assertReads("SELECT * FROM {t} VERSION AS OF " + snapshot.snapshotId(), ledger.rows());
    }
    Procedures.call(table, "rollback_to_snapshot", "snapshot_id => " + start).run();
    assertThat(Storage.equalityFiles(table)).hasSize(2);
    ledger.assertSound();
    assertThat(Conversion.run(table)).isEqualTo(new Conversion(2, 2, 2, 2, 1));
    ledger.assertSound();
  }

  /** Has live files from a compaction, a conversion and a MERGE. */
  private static Ledger maintained() {
    Ledger ledger = Ledger.partitioned();
    Compaction.call(ledger.table(), options(REWRITE_ALL)).run();
    Conversion.run(ledger.deleteKeys(1, 201).table());
    return ledger.merge(102, "merged");
  }
}
