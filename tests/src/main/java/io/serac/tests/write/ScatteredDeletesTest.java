package io.serac.tests.write;

import static io.serac.tests.support.Io.unchecked;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Io;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commands;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.TableFiles;
import io.serac.tests.write.support.TwinTables;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A data file gets one DV however many tasks meet its rows, and a DELETE moves only bitmaps. Each
 * write also checks that no Puffin file is left over, as one would be if the driver merged DVs.
 *
 * <p>Stock keeps its default distribution: before 1.10.2 it would commit several DVs for a file.
 */
class ScatteredDeletesTest {
  private static final int TASKS = 6;

  /** The touched files: {@code -Dserac.files=10000} is the scale that must not exhaust a driver. */
  private static final int MANY_FILES = Integer.getInteger("serac.files", 200);

  private static TwinTables joinedByShuffle(TwinTables twins) {
    return twins
        .with(Settings.BROADCAST_THRESHOLD, -1)
        .with(Settings.ADAPTIVE, false)
        .with(Commands.SHUFFLE_PARTITIONS, TASKS);
  }

  private static long bitmapsShuffled(Commit commit) {
    assertThat(commit.nodesNamed("SeracCollectPositions")).hasSize(1);
    return commit.run().nodes(ShuffleExchangeExec.class).stream()
        .filter(exchange -> exchange.child().treeString().contains("SeracCollectPositions"))
        .mapToLong(exchange -> exchange.metrics().apply("shuffleRecordsWritten").value())
        .sum();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void filesThatAreEachInOneTaskNeedNoShuffle(boolean adaptive) {
    TwinTables twins =
        TwinTables.ofNumbers(Numbers.table().taskPerRowGroup(), 3, 500)
            .with(Settings.ADAPTIVE, adaptive);

    Commit commit = twins.write("DELETE FROM {t} WHERE id % 2 = 0").serac();

    assertThat(commit.run().tasks()).isEqualTo(3);
    assertThat(commit.nodesNamed("SeracCollectPositions")).hasSize(1);
    assertThat(commit.run().nodes(ShuffleExchangeExec.class)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"hash, true", "hash, false", "none, true", "range, true"})
  void aFileSplitOverTasks(String distribution, boolean adaptive) {
    TwinTables twins =
        TwinTables.ofNumbers(Numbers.table().rowGroupRows(200).taskPerRowGroup(), 2, 600)
            .prepare("DELETE FROM {t} WHERE id % 100 = 1")
            .withOnSerac(Commands.DISTRIBUTION_MODE, distribution)
            .with(Settings.ADAPTIVE, adaptive);

    Commit commit = twins.write("DELETE FROM {t} WHERE id % 2 = 0").serac();

    assertThat(commit.run().tasks()).isEqualTo(TASKS);
    assertThat(bitmapsShuffled(commit)).isEqualTo(TASKS);
    assertThat(commit.vectors()).extracting(DeleteFile::recordCount).containsExactly(306L, 306L);
  }

  @Test
  void aJoinScattersTheRowsOfADelete() {
    TwinTables twins = joinedByShuffle(TwinTables.ofNumbers(Numbers.table(), 2, 600));

    Commit commit =
        twins.write("DELETE FROM {t} WHERE id IN (SELECT id * 2 FROM range(600))").serac();

    assertThat(bitmapsShuffled(commit)).isEqualTo(2 * TASKS);
    assertThat(commit.vectors()).extracting(DeleteFile::recordCount).containsExactly(300L, 300L);
  }

  /** Adaptive execution splits a large shuffle partition where Spark is told that it may. */
  @ParameterizedTest
  @ValueSource(strings = {"DELETE FROM {t}", "UPDATE {t} SET data = 'x'"})
  void aSkewedShuffleDoesNotSplitAFile(String command) {
    TwinTables twins =
        TwinTables.ofNumbers(Numbers.table().rowGroupRows(500).taskPerRowGroup(), 1, 3000)
            .withOnSerac("spark.sql.iceberg.advisory-partition-size", 1)
            .withOnSerac("spark.sql.adaptive.advisoryPartitionSizeInBytes", 1);

    Commit commit = twins.write(command + " WHERE id % 2 = 0").serac();

    assertThat(commit.vectors()).extracting(DeleteFile::recordCount).containsExactly(1500L);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE {t} SET data = 'x' WHERE id % 2 = 0",
        "UPDATE {t} SET data = 'x' WHERE id IN (SELECT id * 2 FROM range(600))",
        "MERGE INTO {t} t USING (SELECT id * 2 id, 'x' data FROM range(700)) s ON t.id = s.id WHEN"
            + " MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
      })
  void updatesWithoutDistribution(String command) {
    TwinTables twins =
        joinedByShuffle(
                TwinTables.ofNumbers(Numbers.table().rowGroupRows(200).taskPerRowGroup(), 2, 600))
            .prepare("DELETE FROM {t} WHERE id % 100 = 1")
            .withOnSerac(Commands.DISTRIBUTION_MODE, "none")
            .comparedBy("SELECT *, if(id < 1200, _row_id, null) FROM {t}");

    Commit commit = twins.write(command).serac();

    assertThat(commit.vectors()).extracting(DeleteFile::recordCount).containsExactly(306L, 306L);
  }

  @Test
  void manyTouchedFiles() {
    TestTable table = Numbers.table().oneTask().create();
    DataFile first = table.files().data(Numbers.rows(0, 20));
    List<DataFile> copies = IntStream.range(0, MANY_FILES).mapToObj(i -> copy(first, i)).toList();
    table.commit(copies, List.of());
    Statement scattered =
        table
            .query("DELETE FROM {t} WHERE id IN (SELECT id FROM range(10))")
            .with(Settings.BROADCAST_THRESHOLD, -1)
            .with(Settings.ADAPTIVE, false)
            .with(Commands.SHUFFLE_PARTITIONS, TASKS);

    Commit plain = Commit.natively(table, table.query("DELETE FROM {t} WHERE id = 15"));
    Commit joined = Commit.natively(table, scattered);

    assertThat(plain.filesOnDisk()).hasSize(1);
    assertThat(joined.filesOnDisk()).hasSizeLessThanOrEqualTo(Math.max(TASKS, MANY_FILES / 50));
    assertThat(TableFiles.liveDeletes(table.iceberg()))
        .hasSize(MANY_FILES)
        .allMatch(vector -> vector.recordCount() == 11);
    assertThat(
            table.query("SELECT count(*), min(id), count_if(id = 15) FROM {t}").runStock().rows())
        .containsExactly(9 * MANY_FILES + ", 10, 0");
  }

  private static DataFile copy(DataFile file, int number) {
    Path copy = Io.pathOf(file).resolveSibling(number + ".parquet");
    unchecked(() -> Files.copy(Io.pathOf(file), copy));
    return DataFiles.builder(PartitionSpec.unpartitioned())
        .copy(file)
        .withPath(copy.toString())
        .build();
  }
}
