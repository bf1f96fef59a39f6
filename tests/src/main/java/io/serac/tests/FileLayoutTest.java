package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Primitives;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.Run;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Settings;
import io.serac.tests.support.TestTable;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** However files are split, packed, partitioned and named, each row is read once. */
class FileLayoutTest {

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void formatVersion(int version) {
    TestTable table = Numbers.table().version(version).create();
    table.sql("INSERT INTO {t} SELECT id, concat('row ', id) FROM range(100)");

    table.query("SELECT * FROM {t}").assertRows(Numbers.expected(100, id -> true));
  }

  @Test
  void oneFileInSeveralTasks() {
    TestTable table = Numbers.table().rowGroupRows(100).taskPerRowGroup().create();
    table.append(Numbers.rows(0, 450));

    Run run = table.query("SELECT *, _file, _pos FROM {t}").assertSameAsStock();

    assertThat(run.tasks()).isEqualTo(5);
    assertThat(run.metric(Metrics.SPLITS)).isEqualTo(5);
  }

  @Test
  void severalFilesInOneTask() {
    TestTable table = Numbers.table().oneTask().create();
    List<DataFile> files =
        List.of(
            table.append(Numbers.rows(0, 100)),
            table.append(Numbers.rows(100, 101)),
            table.append(Numbers.rows(101, 200)),
            table.append(Numbers.rows(200, 300)));
    table.deletePositions(files.get(0), position -> position % 2 == 0);
    table.deletePositions(files.get(2), position -> true);

    Run run = table.query("SELECT *, _file, _pos FROM {t}").assertSameAsStock();

    assertThat(run.rows()).hasSize(151);
    assertThat(run.tasks()).isOne();
  }

  @Test
  void tableWithNoFiles() {
    Run run = Numbers.table().create().query("SELECT * FROM {t}").with(Settings.STRICT, true).run();

    assertThat(run.rows()).isEmpty();
  }

  @Test
  void partitionsOfEveryTransform() {
    TestTable table =
        TestTable.of("id bigint, kind string, at timestamp, day date, price decimal(9, 2)")
            .partitionedBy(spec -> spec.bucket("id", 2).truncate("kind", 1).year("at").month("day"))
            .create()
            .sql(
                "INSERT INTO {t} SELECT id, if(id % 2 = 0, 'ab', null), timestamp_seconds(id - 50),"
                    + " date'1969-12-31', id / 4 FROM range(100)")
            .sql("DELETE FROM {t} WHERE id % 7 = 0");

    table.query("SELECT *, _file, _pos FROM {t}").assertSameAsStock();
  }

  @Test
  void identityPartitionsOfEveryType() {
    Schema schema = Primitives.schema();
    TestTable table =
        TestTable.of(schema)
            .partitionedBy(
                spec -> {
                  schema.columns().forEach(column -> spec.identity(column.name()));
                  return spec;
                })
            .create();
    table.appendPartitioned(new RandomValues(4, 1000).rows(schema, 12));

    table.query("SELECT * FROM {t}").assertSameAsRowReader();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void pathsAreNotDecodedAgain(boolean localReads) {
    TestTable table =
        TestTable.of("id int, part string")
            .partitionedBy(spec -> spec.identity("part"))
            .property(TableProperties.WRITE_DATA_LOCATION, "file://" + Scratch.newPath(" a%20b#é"))
            .create()
            .sql(
                "INSERT INTO {t} SELECT id, array('a#b', '100%', 'a b', '%41', 'a/b?c=+', 'névé',"
                    + " null)[cast(id % 7 AS int)] FROM range(21)")
            .sql("DELETE FROM {t} WHERE id % 2 = 0");

    Run run =
        table
            .query("SELECT *, _file, input_file_name() FROM {t}")
            .with(Settings.LOCAL_IO, localReads)
            .assertSameAsStock();

    assertThat(run.rows()).hasSize(10);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void columnsNamedLikeThoseOfDeleteFiles(int version) {
    TestTable table =
        TestTable.of("pos bigint, file_path string, part int")
            .version(version)
            .partitionedBy(spec -> spec.identity("part"))
            .create()
            .sql("INSERT INTO {t} VALUES (7, 'a', null), (0, 'b', null), (1, 'c', null)")
            .sql("DELETE FROM {t} WHERE pos = 0");

    table.query("SELECT *, _pos FROM {t}").assertRows("7, 'a', null, 0", "1, 'c', null, 2");
  }
}
