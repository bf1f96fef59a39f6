package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Io;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Primitives;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commands;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.Feed;
import io.serac.tests.write.support.TwinTables;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Rows go to the partitions, files and places to which stock sends them, in stock's order. */
class PartitioningTest {
  private static final String FANOUT = "write.spark.fanout.enabled";
  private static final Schema SCHEMA = Primitives.schema();
  private static final TestTable SOURCE =
      Feed.source(SCHEMA, new RandomValues(3, 60).rows(SCHEMA, 40));

  /** Each new file's partition and row count. */
  private static List<String> partitions(Commit commit) {
    return commit.dataFiles().stream()
        .map(
            file ->
                commit.table().specs().get(file.specId()).partitionToPath(file.partition())
                    + ": "
                    + file.recordCount())
        .sorted()
        .toList();
  }

  private static List<String> folders(Commit commit) {
    Path root = Io.pathOf(commit.table().location());
    return commit.dataFiles().stream()
        .map(file -> root.relativize(Io.pathOf(file).getParent()).toString())
        .sorted()
        .toList();
  }

  /** Partitions by the transform of every column that it applies to, all at once. */
  @ParameterizedTest
  @CsvSource({
    "identity, true",
    "identity, false",
    "bucket[1000], true",
    "bucket[1000], false",
    "truncate[3], true",
    "truncate[3], false",
    "year, true",
    "month, false",
    "day, true",
    "hour, false",
    "void, true"
  })
  void everyTransformOfEveryType(String transform, boolean fanout) {
    Transform<?, ?> function = Transforms.fromString(transform);
    TableBuilder table =
        TestTable.of(SCHEMA)
            .property(FANOUT, fanout)
            // A value can be too long for the name of a folder.
            .property(TableProperties.OBJECT_STORE_ENABLED, true)
            .property(TableProperties.WRITE_OBJECT_STORE_PARTITIONED_PATHS, false)
            .partitionedBy(
                by -> {
                  SCHEMA.columns().stream()
                      .filter(column -> function.canTransform(column.type()))
                      .forEach(column -> addField(by, transform, column.name()));
                  return by;
                });
    TwinTables twins = TwinTables.of(table.oneTask());
    if (fanout) {
      twins.with(Commands.DISTRIBUTION_MODE, "none");
    }

    twins.write(Feed.BATCHES.insertFrom(SOURCE)).assertSame(PartitioningTest::partitions);
  }

  private static void addField(PartitionSpec.Builder spec, String transform, String column) {
    switch (transform) {
      case "identity" -> spec.identity(column);
      case "bucket[1000]" -> spec.bucket(column, 1000);
      case "truncate[3]" -> spec.truncate(column, 3);
      case "year" -> spec.year(column);
      case "month" -> spec.month(column);
      case "day" -> spec.day(column);
      case "hour" -> spec.hour(column);
      default -> spec.alwaysNull(column);
    }
  }

  @Test
  void negativeDecimalsAndDatesBefore1970() {
    TableBuilder table =
        TestTable.of("d decimal(9,2), day date, at timestamp")
            .partitionedBy(by -> by.bucket("d", 16).truncate("d", 50).month("day").hour("at"));

    Commits commits =
        TwinTables.of(table)
            .write(
                """
                INSERT INTO {t} VALUES (-0.01, date'1969-12-31', timestamp'1969-12-31 23:59:59.999999'),
                  (-1.28, date'1969-12-01', timestamp'1969-12-31 23:00:00'),
                  (-1.29, date'1500-02-28', timestamp'1970-01-01 00:00:00'), (null, null, null)
                """);

    commits.assertSame(PartitioningTest::partitions);
    assertThat(partitions(commits.serac()))
        .anyMatch(file -> file.contains("d_trunc=-0.50/day_month=1969-12/at_hour=1969-12-31-23"));
  }

  @Test
  void awkwardValuesInPaths() {
    TwinTables twins = TwinTables.of(Numbers.table().partitionedBy(by -> by.identity("data")));

    Commits commits =
        twins.write(
            "INSERT INTO {t} SELECT id, array('a#b', '100%', 'a b', 'a/b', 'é', '', 'null',"
                + " null)[int(id % 8)] FROM range(24)");

    commits.assertSame(PartitioningTest::folders);
    twins.write("DELETE FROM {t} WHERE id % 3 = 0");
  }

  @Test
  void aSourceInsideAStruct() {
    TableBuilder table =
        TestTable.of("id bigint, s struct<k: string>").partitionedBy(by -> by.identity("s.k"));

    TwinTables.of(table)
        .write(
            "INSERT INTO {t} SELECT id, if(id % 5 = 0, null, struct(string(id % 3))) FROM"
                + " range(60)")
        .assertSame(PartitioningTest::partitions);
  }

  @ParameterizedTest
  @EnumSource
  void interleavedPartitionsGetAFileEach(Feed feed) {
    TestTable source = Numbers.table().oneTask().create();
    source.append(Numbers.rows(0, 20_000));
    TwinTables twins =
        TwinTables.of(
                Numbers.table().partitionedBy(by -> by.bucket("id", 7)).property(FANOUT, true))
            .with(Commands.DISTRIBUTION_MODE, "none")
            .comparedBy("SELECT *, _partition, _pos FROM {t}");

    assertThat(twins.write(feed.insertFrom(source)).serac().dataFiles()).hasSize(7);
  }

  /** Version 1 keeps a dropped partition field, as a void transform of its source. */
  @Test
  void aDroppedFieldWhoseSourceIsDroppedToo() {
    TwinTables.of(Numbers.table().version(1).partitionedBy(by -> by.identity("data")))
        .prepare("ALTER TABLE {t} DROP PARTITION FIELD data")
        .prepare("ALTER TABLE {t} DROP COLUMN data")
        .write("INSERT INTO {t} VALUES (1), (2)");
  }

  @Test
  void anOlderSpecOnRequest() {
    TwinTables twins =
        TwinTables.of(Numbers.table().partitionedBy(by -> by.truncate("id", 10)))
            .prepare("ALTER TABLE {t} ADD PARTITION FIELD bucket(4, data)");

    Commits commits =
        twins.write(
            table ->
                Commands.append(table, TwinTables.numbers(0, 30), Map.of("output-spec-id", "0")));

    commits.assertSame(PartitioningTest::partitions);
    assertThat(commits.serac().dataFiles()).extracting(DataFile::specId).containsExactly(0, 0, 0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "ORDERED BY data DESC NULLS LAST, id; merge-on-read",
        "DISTRIBUTED BY PARTITION LOCALLY ORDERED BY bucket(4, id), id DESC; copy-on-write"
      })
  void sortOrders(String order, String mode) {
    TwinTables twins =
        TwinTables.of(
                Numbers.table().rowLevelMode(mode).partitionedBy(by -> by.truncate("id", 300)))
            .prepare("ALTER TABLE {t} WRITE " + order)
            .comparedBy("SELECT *, _pos FROM {t}");
    Function<Commit, List<Integer>> sortOrderIds =
        commit -> commit.dataFiles().stream().map(DataFile::sortOrderId).toList();

    twins
        .write("INSERT INTO {t} SELECT id, nullif(string(id % 37), '5') FROM range(600)")
        .assertSame(sortOrderIds);
    twins.write("UPDATE {t} SET data = string(id % 11) WHERE id % 3 = 0").assertSame(sortOrderIds);
    twins
        .write(
            table ->
                Commands.append(
                    table,
                    TwinTables.numbers(600, 610),
                    Map.of("use-table-distribution-and-ordering", "false")))
        .assertSame(sortOrderIds);
  }

  @Test
  void compactionBySort() {
    TwinTables twins =
        TwinTables.ofNumbers(Numbers.table(), 2, 100)
            .prepare("ALTER TABLE {t} WRITE ORDERED BY data");

    twins
        .comparedBy("SELECT *, _pos, _row_id FROM {t}")
        .write(
            table ->
                table.query(
                    table.call(
                        "rewrite_data_files",
                        "strategy => 'sort', options => map('rewrite-all', 'true')")))
        .assertSame(commit -> commit.dataFile().sortOrderId());
  }

  @Test
  void theTablesLocationProviderPlacesEveryFile() {
    TableBuilder table =
        Numbers.table()
            .partitionedBy(by -> by.truncate("id", 10))
            .property(TableProperties.WRITE_LOCATION_PROVIDER_IMPL, Elsewhere.class.getName());
    TwinTables twins = TwinTables.of(table);

    Commit insert = twins.write("INSERT INTO {t} " + TwinTables.numbers(0, 20)).serac();
    Commit update = twins.write("UPDATE {t} SET data = 'x' WHERE id = 3").serac();

    assertThat(folders(insert)).containsExactly("elsewhere/id_trunc=0", "elsewhere/id_trunc=10");
    assertThat(update.filesOnDisk())
        .hasSize(2)
        .allMatch(file -> file.toString().contains("/elsewhere/"));
  }

  /** A location provider that no table has by default. */
  public static final class Elsewhere implements LocationProvider {
    private static final long serialVersionUID = 1L;
    private final String folder;

    public Elsewhere(String tableLocation, Map<String, String> properties) {
      folder = tableLocation + "/elsewhere/";
    }

    @Override
    public String newDataLocation(String name) {
      return folder + name;
    }

    @Override
    public String newDataLocation(PartitionSpec spec, StructLike partition, String name) {
      return folder + spec.partitionToPath(partition) + "/" + name;
    }
  }
}
