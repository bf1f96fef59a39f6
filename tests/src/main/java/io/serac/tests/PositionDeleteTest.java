package io.serac.tests;

import static io.serac.tests.support.Rows.row;
import static io.serac.tests.support.Rows.rows;
import static io.serac.tests.support.TestTable.positions;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.ForeignParquet;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.SharedLoads;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.parquet.column.ParquetProperties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Format version 2's position delete files. */
class PositionDeleteTest extends RowPositionsContract {

  @Override
  int formatVersion() {
    return 2;
  }

  @ParameterizedTest
  @ValueSource(strings = {"file", "partition"})
  void overlappingDeletesWrittenBySpark(String granularity) {
    TestTable table =
        TestTable.of("id int, part int")
            .version(2)
            .partitionedBy(spec -> spec.identity("part"))
            .property(TableProperties.DELETE_GRANULARITY, granularity)
            .create();
    table.appendPartitioned(rows(100, i -> row(i, i % 2)));
    table.appendPartitioned(rows(100, i -> row(100 + i, i % 2)));
    table.sql("DELETE FROM {t} WHERE id % 3 = 0").sql("DELETE FROM {t} WHERE id % 5 = 0");

    assertThat(table.query("SELECT *, _pos FROM {t}").assertSameAsStock().rows()).hasSize(107);
  }

  @Test
  void positionsThatSeveralFilesRepeat() {
    TestTable table = numbers().create();
    DataFile file = table.append(Numbers.rows(0, 100));
    table.deletePositions(file, position -> position < 60);
    table.deletePositions(Map.of(file, new long[] {50, 50, 59, 60, 60}));

    table.query("SELECT * FROM {t}").assertRows(Numbers.expected(100, id -> id > 60));
    table.query("SELECT count(*) FROM {t}").assertRows("39");
  }

  @Test
  void aFileFromAnotherWriterWithTheDeletedRowsInIt() {
    TestTable table = numbers().create();
    DataFile data = table.append(Numbers.rows(0, 10));
    String fields =
        """
        required binary file_path (STRING) = 2147483546;
        required int64 pos = 2147483545;
        required group row = 2147483544 { optional int64 id = 1; }
        """;
    List<String> paths = List.of(data.location() + ".other", data.location());
    Path file =
        new ForeignParquet(fields, ParquetProperties.builder().withDictionaryEncoding(false))
            .write(
                6,
                (row, i) ->
                    row.append("file_path", paths.get(i % 2))
                        .append("pos", 9L - i)
                        .addGroup("row")
                        .add("id", 9L - i));
    DeleteFile deletes =
        FileMetadata.deleteFileBuilder(table.iceberg().spec())
            .ofPositionDeletes()
            .withPath(file.toString())
            .withFileSizeInBytes(file.toFile().length())
            .withRecordCount(6)
            .build();
    table.commit(List.of(), List.of(deletes));

    table.query("SELECT * FROM {t}").assertRows(Numbers.expected(10, id -> id < 4 || id % 2 == 1));
  }

  @Test
  void aSharedFileIsDecodedOnceForAllTasks() {
    TestTable table = numbers().taskPerRowGroup().create();
    Map<DataFile, long[]> deleted = new HashMap<>();
    for (int from = 0; from < 1800; from += 600) {
      DataFile file = table.append(Numbers.rows(from, from + 600));
      deleted.put(file, positions(file, position -> position % 2 == 0));
    }
    table.deletePositions(deleted);

    Statement select = table.query("SELECT * FROM {t}");

    assertThat(select.assertRows(Numbers.expected(1800, id -> id % 2 == 1)).tasks()).isEqualTo(9);
    SharedLoads.assertFilesRead(1, select::runNative);
  }

  @Test
  void mixedWithVectorsAndKeysAfterAnUpgrade() {
    TestTable table = numbers().create();
    DataFile first = table.append(Numbers.rows(0, 10));
    DataFile second = table.append(Numbers.rows(10, 20));
    table.deletePositions(Map.of(first, new long[] {0, 1}, second, new long[] {0, 2}));
    table.deleteKeys(List.of("id"), List.of(row(1L), row(5L), row(15L)));
    table.upgradeTo(3);
    table.sql("DELETE FROM {t} WHERE id = 7");

    List<Long> deleted = List.of(0L, 1L, 5L, 7L, 10L, 12L, 15L);
    table.query("SELECT * FROM {t}").assertRows(Numbers.expected(20, id -> !deleted.contains(id)));
    table.query("SELECT count(*) FROM {t}").assertRows("13");
  }
}
