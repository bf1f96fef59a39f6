package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.FaultyCatalog;
import io.serac.tests.write.support.FaultyFileIo;
import io.serac.tests.write.support.FileMetrics;
import io.serac.tests.write.support.NativeProof;
import io.serac.tests.write.support.ParquetFile;
import io.serac.tests.write.support.TwinTables;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.DeleteSchemaUtil;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Merge-on-read commands on a table of format version 2 write the delete files that stock does. */
class PositionFilesTest {
  private static final String DELETE = "DELETE FROM {t} WHERE id % 7 = 0";

  /** None deletes a row that another has written, whose position differs between the twins. */
  private static final List<String> COMMANDS =
      List.of(
          DELETE,
          "DELETE FROM {t} WHERE id IN (SELECT id * 11 FROM range(200))",
          "UPDATE {t} SET data = 'updated' WHERE id % 5 = 0 AND id % 13 <> 0",
          """
          MERGE INTO {t} t USING (SELECT id * 13 id, 'merged' data FROM range(400)) s ON t.id = s.id
          WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
          """);

  private static TableBuilder table() {
    return Numbers.table().version(2);
  }

  private static TwinTables twins(TableBuilder table) {
    return TwinTables.ofNumbers(table, 4, 1000);
  }

  /** Each delete file's entry and rows, without the paths, in which the twins differ. */
  private static List<String> deleteFiles(Commit commit) {
    return commit.deleteFiles().stream().map(PositionFilesTest::describe).sorted().toList();
  }

  private static String describe(DeleteFile file) {
    List<Row> rows = Spark.session().read().parquet(file.location()).collectAsList();
    assertThat(rows)
        .isSortedAccordingTo(
            Comparator.<Row, String>comparing(row -> row.getString(0))
                .thenComparing(row -> row.getLong(1)));
    CharSequence only = ContentFileUtil.referencedDataFile(file);
    assertThat(rows).allMatch(row -> only == null || row.getString(0).contentEquals(only));
    ParquetFile parquet = ParquetFile.of(file);
    return List.of(
            file.partition().toString(),
            FileMetrics.of(DeleteSchemaUtil.pathPosSchema(), file).stream()
                .map(line -> line.replaceAll("(er of file_path).*", "$1"))
                .sorted()
                .toList(),
            file.splitOffsets(),
            parquet.schema(),
            parquet.footer().getKey_value_metadata().stream()
                .map(Object::toString)
                .sorted()
                .toList(),
            rows.stream().map(row -> row.getLong(1)).sorted().toList())
        .toString();
  }

  @ParameterizedTest
  @CsvSource({"file, false", "file, true", "partition, false", "partition, true"})
  void eachCommandWritesStocksFiles(String granularity, boolean isPartitioned) {
    TableBuilder table = table().property(TableProperties.DELETE_GRANULARITY, granularity);
    TwinTables twins =
        twins(isPartitioned ? table.partitionedBy(spec -> spec.truncate("id", 2000)) : table);

    for (String command : COMMANDS) {
      Commits commits = twins.write(command);

      assertThat(commits.serac().deleteFiles()).isNotEmpty();
      commits.assertSame(PositionFilesTest::deleteFiles);
      commits.assertSame(
          commit -> {
            Map<String, String> summary = new HashMap<>(commit.snapshot().summary());
            summary.keySet().removeIf(key -> !key.contains("delete"));
            return summary;
          });
    }
    twins.assertSame("SELECT count(*) FROM {t}.position_deletes");
  }

  @Test
  void deletesAreListedUnderTheSpecOfTheirDataFile() {
    TwinTables twins =
        twins(table().property(TableProperties.DELETE_GRANULARITY, "partition"))
            .prepare("ALTER TABLE {t} ADD PARTITION FIELD truncate(5, data)")
            .prepare("INSERT INTO {t} " + TwinTables.numbers(4000, 6000));

    twins.write(DELETE);

    twins.assertSame("SELECT spec_id, partition, record_count FROM {t}.delete_files");
  }

  @Test
  void deleteFilesHavePropertiesOfTheirOwn() {
    TableBuilder table =
        table()
            .property(TableProperties.DELETE_PARQUET_COMPRESSION, "snappy")
            .property(TableProperties.DELETE_TARGET_FILE_SIZE_BYTES, 1);

    Commits commits =
        TwinTables.ofNumbers(table, 1, 5000).write("DELETE FROM {t} WHERE id % 2 = 0");

    commits.assertSame(PositionFilesTest::deleteFiles);
    assertThat(commits.serac().deleteFiles())
        .hasSize(3)
        .flatMap(file -> ParquetFile.of(file).chunks())
        .allMatch(chunk -> chunk.getMeta_data().getCodec().name().equals("SNAPPY"));
  }

  @Test
  void aFailedWriteLeavesNoDeleteFile() {
    TestTable table = twins(table()).serac();
    FaultyFileIo.diskOf(table).failOnClose();

    Commit failed =
        Commit.failing(table, FaultyCatalog.wrap(table).query(DELETE), FaultyFileIo.DISK_FULL);

    assertThat(failed.snapshots()).isEmpty();
    assertThat(failed.filesOnDisk()).isEmpty();
  }

  /** Strict mode allows all of these. */
  @ParameterizedTest
  @CsvSource({
    "write.delete.format.default, avro, true, the position delete files are to be AVRO",
    "write.delete.parquet.unheard-of, 1, true, the native writer does not support",
    "comment, none, false, spark.serac.positionDeletes.enabled is false"
  })
  void icebergWritesWhatSeracCannot(String property, String value, boolean isOn, String reason) {
    for (String command : List.of(DELETE, COMMANDS.get(2))) {
      TwinTables twins =
          twins(table().property(property, value))
              .with("spark.serac.positionDeletes.enabled", isOn)
              .with(Settings.STRICT, true);

      Commit commit = twins.runLeniently(table -> table.query(command)).serac();

      assertThat(commit.run().plan())
          .contains("Iceberg writes the position deletes, since " + reason);
      assertThat(commit.metric(Commit.POSITIONS_DELETED)).isZero();
      commit.dataFiles().forEach(NativeProof::assertNative);
    }
  }
}
