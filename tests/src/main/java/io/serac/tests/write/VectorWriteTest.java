package io.serac.tests.write;

import static io.serac.tests.support.Rows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Io;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.PuffinFile;
import io.serac.tests.write.support.TableFiles;
import io.serac.tests.write.support.TwinTables;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.puffin.BlobMetadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The deletion vectors that Serac writes, and the Puffin files that hold them. */
class VectorWriteTest {
  private static long[] range(int until, LongPredicate chosen) {
    return LongStream.range(0, until).filter(chosen).toArray();
  }

  private static List<DeleteFile> live(TestTable table) {
    return TableFiles.liveDeletes(table.iceberg());
  }

  @Test
  void icebergParsesThePuffinFile() {
    TwinTables twins = TwinTables.ofNumbers(Numbers.table().oneTask(), 3, 100);

    Commit commit = twins.write("DELETE FROM {t} WHERE id % 10 = 3").serac();

    assertThat(commit.metric(Commit.POSITIONS_DELETED)).isEqualTo(30);
    assertThat(commit.vectors()).hasSize(3);
    assertThat(commit.filesOnDisk()).hasSize(1);
    List<BlobMetadata> blobs = PuffinFile.read(commit.vectors().get(0).location()).blobs();
    assertThat(blobs).hasSize(3);
    for (DeleteFile vector : commit.vectors()) {
      BlobMetadata blob =
          blobs.stream().filter(b -> b.offset() == vector.contentOffset()).findAny().orElseThrow();
      assertThat(blob.type()).isEqualTo("deletion-vector-v1");
      assertThat(blob.length()).isEqualTo(vector.contentSizeInBytes());
      assertThat(blob.snapshotId()).isEqualTo(-1);
      assertThat(blob.sequenceNumber()).isEqualTo(-1);
      assertThat(blob.compressionCodec()).isNull();
      assertThat(blob.inputFields()).containsExactly(MetadataColumns.ROW_POSITION.fieldId());
      assertThat(blob.properties())
          .isEqualTo(
              Map.of("referenced-data-file", vector.referencedDataFile(), "cardinality", "10"));
      assertThat(PuffinFile.positions(vector))
          .isEqualTo(range(100, position -> position % 10 == 3));
    }
  }

  @Test
  void oneVectorOfASharedPuffinFileIsReplaced() {
    TwinTables twins = TwinTables.ofNumbers(Numbers.table().oneTask(), 3, 100);
    Commit first = twins.write("DELETE FROM {t} WHERE id % 100 = id DIV 100").serac();
    twins.serac().query("SELECT * FROM {t}").assertSameAsStock();

    Commit second = twins.write("DELETE FROM {t} WHERE id = 150").serac();

    assertThat(live(twins.serac()))
        .extracting(vector -> Arrays.toString(PuffinFile.positions(vector)))
        .containsExactlyInAnyOrder("[0]", "[1, 50]", "[2]");
    assertThat(second.snapshot().summary()).containsEntry("removed-dvs", "1");
    assertThat(Io.pathOf(first.vectors().get(0))).as("a file that older snapshots need").exists();
    twins.serac().query("SELECT * FROM {t}").assertSameAsStock();
  }

  @ParameterizedTest
  @ValueSource(strings = {"DELETE FROM {t}", "UPDATE {t} SET data = 'x'"})
  void positionDeletesFromBeforeAnUpgrade(String command) {
    TwinTables twins = TwinTables.ofNumbers(Numbers.table().version(2), 2, 100);
    twins.each(
        table -> {
          List<DataFile> files = table.dataFiles();
          table.deletePositions(Map.of(files.get(0), new long[] {1}, files.get(1), new long[] {2}));
          table.deletePositions(files.get(0), position -> position == 3);
          table.deletePositions(files.get(0), position -> position == 4);
          table.upgradeTo(3);
        });

    Commit commit = twins.write(command + " WHERE id = 50").serac();

    assertThat(PuffinFile.positions(commit.vectors().get(0))).containsExactly(1, 3, 4, 50);
    // The file that covers both data files must stay, and the two of the first alone must go.
    assertThat(live(twins.serac()))
        .extracting(file -> file.format() + " of " + file.recordCount())
        .containsExactlyInAnyOrder("PUFFIN of 4", "PARQUET of 2");
    Commit again = twins.write(command + " WHERE id IN (51, 150)").serac();
    assertThat(again.vectors())
        .extracting(vector -> Arrays.toString(PuffinFile.positions(vector)))
        .containsExactlyInAnyOrder("[1, 3, 4, 50, 51]", "[2, 50]");
  }

  @Test
  void equalityDeletesStayOutOfTheVector() {
    TwinTables twins = TwinTables.ofNumbers(Numbers.table(), 1, 100);
    twins.each(table -> table.deleteKeys(List.of("id"), List.of(row(5L), row(60L))));

    Commit commit = twins.write("DELETE FROM {t} WHERE id BETWEEN 4 AND 6").serac();

    assertThat(PuffinFile.positions(commit.vectors().get(0))).containsExactly(4, 6);
    assertThat(live(twins.serac())).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"DELETE FROM {t}", "UPDATE {t} SET data = 'x'"})
  void aVectorTakesTheSpecAndPartitionOfItsDataFile(String command) {
    TwinTables twins = TwinTables.ofNumbers(Numbers.table(), 1, 100);
    twins
        .prepare("ALTER TABLE {t} ADD PARTITION FIELD truncate(100, id)")
        .each(table -> table.appendPartitioned(Numbers.rows(100, 300)))
        .prepare("ALTER TABLE {t} REPLACE PARTITION FIELD truncate(100, id) WITH data")
        .prepare("INSERT INTO {t} VALUES (301, null), (302, null), (303, null)");
    Map<String, DataFile> files = new HashMap<>();
    twins.serac().dataFiles().forEach(file -> files.put(file.location(), file));

    twins.write(command + " WHERE id % 100 = 1");
    twins.write(command + " WHERE id % 100 = 2");

    assertThat(live(twins.serac()))
        .hasSize(4)
        .allSatisfy(
            vector -> {
              DataFile file = files.get(vector.referencedDataFile());
              assertThat(vector.specId()).isEqualTo(file.specId());
              assertThat(vector.partition()).isEqualTo(file.partition());
              assertThat(vector.recordCount()).isEqualTo(2);
            });
  }

  /** Roaring changes the form of a container of 65,536 positions at 4,096 values. */
  @Test
  void unionsAroundTheLimitOfAnArrayContainer() {
    int containers = 9;
    TwinTables twins =
        TwinTables.of(TestTable.of("id bigint").oneTask())
            .prepare("INSERT INTO {t} SELECT id FROM range(0, " + (containers << 16) + ", 1, 1)")
            .comparedByDigest();
    // In each container: 4,095 to 4,097 values, as one run, as runs of three, or scattered.
    String offset = "(id % 65536)";
    String rank =
        "CASE id DIV 65536 DIV 3 WHEN 0 THEN o WHEN 1 THEN if(o % 4 < 3, o DIV 4 * 3 + o % 4, null) ELSE if(o % 2 = 0, o DIV 2, null) END"
            .replaceAll("\\bo\\b", offset);
    String delete = "DELETE FROM {t} WHERE " + rank + " < 4095 + id DIV 65536 % 3";
    twins.write(delete + " AND " + offset + " < 2000");

    Commits commits = twins.write(delete);

    DeleteFile vector = commits.serac().vectors().get(0);
    DeleteFile stock = commits.stock().vectors().get(0);
    assertThat(PuffinFile.positions(vector))
        .hasSize(containers * 4096)
        .isEqualTo(PuffinFile.positions(stock));
    assertThat(vector.contentSizeInBytes())
        .as("run-optimised size")
        .isLessThanOrEqualTo(stock.contentSizeInBytes());
  }

  @ParameterizedTest
  @ValueSource(strings = {"DELETE FROM {t}", "UPDATE {t} SET data = 'x'"})
  void newPositionsAroundTheLimitOfAnArrayContainer(String command) {
    for (int rows : List.of(8190, 8192, 8194)) {
      TwinTables twins = TwinTables.ofNumbers(Numbers.table(), 1, rows).comparedByDigest();

      Commit commit = twins.write(command + " WHERE id % 2 = 0").serac();

      assertThat(PuffinFile.positions(commit.vectors().get(0)))
          .isEqualTo(range(rows, position -> position % 2 == 0));
    }
  }

  @Test
  void aDeleteThatMatchesOnlyLatePages() {
    TwinTables twins =
        TwinTables.ofNumbers(Numbers.table().rowGroupRows(500).pageRows(50), 1, 2000);

    Commit commit = twins.write("DELETE FROM {t} WHERE id BETWEEN 1890 AND 1910").serac();

    assertThat(commit.run().metric(Metrics.PAGES_SKIPPED)).isPositive();
    assertThat(PuffinFile.positions(commit.vectors().get(0)))
        .isEqualTo(range(1911, position -> position >= 1890));
  }
}
