package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commands;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.FileMetrics;
import io.serac.tests.write.support.TwinTables;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** DELETE, UPDATE and MERGE in both modes, and the row lineage that they must keep. */
class RowLevelTest {
  private static final String LINEAGE =
      "SELECT *, if(id < 600, _row_id, null), _last_updated_sequence_number FROM {t}";
  private static final String MERGE =
      """
      MERGE INTO {t} t USING (SELECT id FROM range(580, 620)) s ON t.id = s.id
      WHEN MATCHED AND s.id % 4 = 0 THEN DELETE
      WHEN MATCHED AND s.id % 4 = 1 THEN UPDATE SET data = concat(t.data, ' merged')
      WHEN NOT MATCHED THEN INSERT (id, data) VALUES (s.id, 'inserted')
      WHEN NOT MATCHED BY SOURCE AND t.id = 7 THEN UPDATE SET data = null
      """;

  /** Three commits of 200 rows, so that each row's id is its {@code _row_id}. */
  private static TwinTables fixture(TableBuilder table) {
    return TwinTables.ofNumbers(table.rowGroupRows(100), 3, 200);
  }

  @ParameterizedTest
  @CsvSource({
    "copy-on-write, false",
    "copy-on-write, true",
    "merge-on-read, false",
    "merge-on-read, true"
  })
  void lineageSurvives(String mode, boolean partitioned) {
    TableBuilder table = Numbers.table().rowLevelMode(mode);
    TwinTables twins =
        fixture(partitioned ? table.partitionedBy(by -> by.truncate("id", 200)) : table)
            .comparedBy(LINEAGE);

    twins.write("DELETE FROM {t} WHERE id % 50 = 3");
    twins.write("UPDATE {t} SET data = 'updated' WHERE id IN (10, 581)");
    twins.write(MERGE);
    twins.write("UPDATE {t} SET id = 250, data = 'moved' WHERE id = 11");

    assertThat(twins.serac().query(LINEAGE).runStock().rows())
        .contains(
            "9, 'row 9', 9, 1",
            "582, 'row 582', 582, 3",
            "10, 'updated', 10, 5",
            "581, 'updated merged', 581, 6",
            "7, null, 7, 6",
            "600, 'inserted', null, 6",
            "250, 'moved', 11, 7");
    assertThat(twins.serac().query("SELECT _row_id FROM {t}").runStock().rows())
        .doesNotHaveDuplicates()
        .doesNotContain("null");
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void metricsOfLineageColumns(String mode) {
    TwinTables twins = TwinTables.ofNumbers(Numbers.table().rowLevelMode(mode).oneTask(), 1, 100);

    Commits commits = twins.write("UPDATE {t} SET data = 'updated' WHERE id BETWEEN 20 AND 30");

    FileMetrics.assertSame(commits);
    commits.assertSame(commit -> commit.parquet().schema());
  }

  @Test
  void compactionKeepsLineageAndStaysInBatches() {
    TwinTables twins = fixture(Numbers.table()).comparedBy(LINEAGE);
    twins.write("UPDATE {t} SET data = 'updated' WHERE id % 100 = 5");
    twins.write("DELETE FROM {t} WHERE id % 10 = 0");
    List<String> before = twins.serac().query(LINEAGE).runStock().rows();

    Commit commit = twins.write(Commands.compaction()).serac();

    assertThat(twins.serac().query(LINEAGE).runStock().rows())
        .containsExactlyInAnyOrderElementsOf(before);
    assertThat(commit.metric(Commit.COLUMNAR_ROWS)).isEqualTo(540);
  }

  @Test
  void copyOnWriteInVersion2() {
    TwinTables twins = fixture(Numbers.table().version(2).rowLevelMode("copy-on-write"));

    for (String command :
        List.of(
            "DELETE FROM {t} WHERE id = 3", "UPDATE {t} SET data = 'x' WHERE id = 300", MERGE)) {
      assertThat(twins.write(command).serac().deleteFiles()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void mergesOfOneKindOfAction(String mode) {
    TwinTables twins = fixture(Numbers.table().rowLevelMode(mode)).comparedBy(LINEAGE);
    String merge =
        "MERGE INTO {t} t USING (" + TwinTables.numbers(590, 610) + ") s ON t.id = s.id ";

    twins.write(merge + "WHEN NOT MATCHED THEN INSERT *");
    twins.write(merge + "WHEN MATCHED AND t.id % 2 = 0 THEN DELETE");
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void commandsThatMatchNoRow(String mode) {
    TwinTables twins = fixture(Numbers.table().rowLevelMode(mode));

    for (String command : List.of("DELETE FROM {t}", "UPDATE {t} SET id = 0")) {
      Commits commits = twins.run(command + " WHERE length(data) = 99");

      commits.assertSame(commit -> commit.snapshots().size());
      commits.assertSame(commit -> commit.filesOnDisk().isEmpty());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "copy-on-write, WHERE id >= 400",
    "merge-on-read, WHERE id >= 400",
    "merge-on-read, ''"
  })
  void deletesOfWholePartitionsTouchOnlyMetadata(String mode, String condition) {
    TwinTables twins =
        fixture(Numbers.table().rowLevelMode(mode).partitionedBy(by -> by.truncate("id", 200)));

    Commit commit = twins.run("DELETE FROM {t} " + condition).serac();

    assertThat(commit.snapshot().operation()).isEqualTo("delete");
    assertThat(commit.filesOnDisk()).isEmpty();
    assertThat(commit.run().scans()).isEmpty();
  }

  @Test
  void columnsNamedLikeThoseOfADeleteFile() {
    TwinTables twins =
        TwinTables.of(TestTable.of("pos bigint, file_path string"))
            .prepare("INSERT INTO {t} SELECT 100 - id, string(id) FROM range(0, 100, 1, 1)");

    twins.write("DELETE FROM {t} WHERE pos % 3 = 0");
    twins.write("UPDATE {t} SET pos = -pos WHERE file_path LIKE '1%'");
  }

  @Test
  void deleteFromATableWithFilesThatOnlyStockReads() {
    TwinTables twins = fixture(Numbers.table());
    twins.each(
        table ->
            Commands.append(table, TwinTables.numbers(600, 700), Map.of("write-format", "orc"))
                .runStock());

    twins.runLeniently(table -> table.query("DELETE FROM {t} WHERE id % 3 = 0"));
    twins.runLeniently(table -> table.query("UPDATE {t} SET data = 'x' WHERE id % 3 = 1"));
  }
}
