package io.serac.tests.maintenance;

import static io.serac.tests.maintenance.Procedures.options;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Io;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Spark;
import io.serac.tests.support.TestTable;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.junit.jupiter.api.Test;

/** One table from its first row to the expiry of its history, checked against a model. */
class TableLifeTest {
  private final Ledger ledger = Ledger.empty(Ledger.builder()).partition();
  private final TestTable table = ledger.table();

  @Test
  void fromStreamingAppendsToExpiry() throws Exception {
    streamInThreeBatches();
    assertThat(Storage.snapshots(table)).hasSize(3);
    assertThat(table.dataFiles()).allMatch(file -> Storage.createdBy(file).startsWith("Serac"));
    ledger.assertSound();

    ledger.upsert("first", 1, 2, 120, 299).deleteKeysGlobally(2, 150).upsert("second", 1, 150);
    ledger.assertSound();

    ledger.merge(120, "updated").merge(2, "inserted again").delete(3);
    ledger.assertSound();

    assertThat(Conversion.run(table).removedFiles()).isEqualTo(6);
    assertThat(Storage.equalityFiles(table)).isEmpty();
    ledger.assertSound();

    Compaction.binPack(table, options("delete-file-threshold=1", "remove-dangling-deletes=true"));
    ledger.assertSound();

    Procedures.expireAllButCurrent(table);
    ledger.assertSound();
    assertThat(Storage.deleteFiles(table)).isEmpty();
    assertThat(Storage.onDisk(table))
        .filteredOn(file -> !file.getParent().endsWith("metadata"))
        .containsExactlyInAnyOrderElementsOf(table.dataFiles().stream().map(Io::pathOf).toList());
  }

  private void streamInThreeBatches() throws Exception {
    TestTable source = Ledger.builder().create();
    source.append(ledger.expectRows(0, 130));
    source.append(ledger.expectRows(130, 220));
    source.append(ledger.expectRows(220, 300));
    StreamingQuery stream =
        Spark.session()
            .readStream()
            .option("streaming-max-files-per-micro-batch", 1)
            .table(source.name())
            .writeStream()
            .option("checkpointLocation", Scratch.newPath("checkpoint").toString())
            .toTable(table.name());
    try {
      stream.processAllAvailable();
    } finally {
      stream.stop();
    }
  }
}
