package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.spark.internal.bridge.NativeMemory;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commands;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.Feed;
import io.serac.tests.write.support.TwinTables;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.TableProperties;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files roll at the target size, are no larger than stock's, and take bounded memory to write. */
class FileSizeTest {
  private static final int TARGET = 1 << 20;

  /** A column for each way in which values can favour or defeat dictionaries and codecs. */
  private static final Map<String, String> SHAPES =
      new TreeMap<>(
          Map.of(
              "rising bigint", "id",
              "runs bigint", "id DIV 4",
              "random bigint", "xxhash64(id)",
              "keys int", "pmod(hash(id), 30000)",
              "money decimal(15,2)", "pmod(hash(id), 10000000) / 100",
              "wide decimal(38,4)", "pmod(hash(id), 500)",
              "sparse double", "if(pmod(hash(id), 10) = 0, sqrt(id), null)",
              "flag string", "chr(65 + pmod(hash(id), 3))",
              "text string",
                  "concat('the ', hex(pmod(hash(id), 999)), ' of ', pmod(hash(-id), 999))",
              "days array<date>", "array(date_add('1995-01-01', pmod(hash(id), 2000)), null)"));

  @ParameterizedTest
  @CsvSource({
    "zstd, 200000, BATCHES",
    "zstd, 1000, ROWS",
    "snappy, 60000, ROWS",
    "gzip, 60000, BATCHES"
  })
  void atMostFivePercentLargerThanStocks(String codec, int rows, Feed feed) {
    TableBuilder table = TestTable.of(String.join(", ", SHAPES.keySet())).oneTask();
    TestTable source =
        table
            .create()
            .sql(
                "INSERT INTO {t} SELECT %s FROM range(0, %d, 1, 1)"
                    .formatted(String.join(", ", SHAPES.values()), rows));

    Commits commits =
        TwinTables.of(table.property(TableProperties.PARQUET_COMPRESSION, codec))
            .comparedByDigest()
            .write(feed.insertFrom(source));

    DataFile stock = commits.stock().dataFile();
    DataFile serac = commits.serac().dataFile();
    assertThat(serac.fileSizeInBytes())
        .as("bytes, of columns %s against %s", serac.columnSizes(), stock.columnSizes())
        .isLessThanOrEqualTo(stock.fileSizeInBytes() * 105 / 100);
  }

  @ParameterizedTest
  @EnumSource
  void rolling(Feed feed) {
    TableBuilder table = TestTable.of("a bigint, b bigint").oneTask();
    TestTable source =
        table
            .create()
            .sql("INSERT INTO {t} SELECT xxhash64(id), xxhash64(-id) FROM range(0, 300000, 1, 1)");
    TwinTables twins =
        TwinTables.of(table.property(TableProperties.WRITE_TARGET_FILE_SIZE_BYTES, TARGET))
            .comparedByDigest();

    twins.write(feed.insertFrom(source)).each(commit -> assertRolled(commit.dataFiles()));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void rollingInEachPartitionAtTheSizeOfTheWrite(boolean fanout) {
    TwinTables twins =
        TwinTables.of(
                TestTable.of("p bigint, a bigint, b bigint").partitionedBy(by -> by.identity("p")))
            .comparedByDigest();
    String rows = "SELECT id % 2 p, xxhash64(id) a, xxhash64(-id) b FROM range(0, 320000, 1, 1)";
    Map<String, String> options =
        Map.of(
            "target-file-size-bytes",
            "" + TARGET,
            "fanout-enabled",
            "" + fanout,
            "distribution-mode",
            "none");

    twins
        .write(table -> Commands.append(table, rows, options))
        .each(
            commit ->
                commit.dataFiles().stream()
                    .collect(Collectors.groupingBy(DataFile::partition))
                    .values()
                    .forEach(FileSizeTest::assertRolled));
  }

  @Test
  void fanoutOfMoreDataThanMemory() {
    TwinTables twins =
        TwinTables.of(
                Numbers.table()
                    .partitionedBy(by -> by.bucket("id", 100))
                    .property("write.spark.fanout.enabled", true))
            .with(Commands.DISTRIBUTION_MODE, "none")
            .with(Settings.MAX_MEMORY, "24m")
            .comparedByDigest();
    Probe.PEAK.set(0);
    Spark.session().udf().register("probed", new Probe(), DataTypes.LongType);

    // 60 MB of text, which no codec can shrink below 30 MB.
    twins.write(
        """
        INSERT INTO {t} SELECT probed(id), concat(sha2(string(id), 512), sha2(string(-id), 512))
        FROM range(0, 240000, 1, 1)
        """);

    assertThat(Probe.PEAK.get()).isPositive().isLessThanOrEqualTo(24 << 20);
  }

  /** Watches native memory from inside the task. */
  private static final class Probe implements UDF1<Long, Long> {
    private static final long serialVersionUID = 1L;
    static final AtomicLong PEAK = new AtomicLong();

    @Override
    public Long call(Long id) {
      PEAK.accumulateAndGet(NativeMemory.reservedBytes(), Math::max);
      return id;
    }
  }

  /** All files but the one with the last rows are near the target. */
  private static void assertRolled(List<DataFile> files) {
    assertThat(files).hasSizeGreaterThan(2);
    List<Long> sizes = files.stream().map(DataFile::fileSizeInBytes).sorted().toList();
    assertThat(sizes.subList(1, sizes.size()))
        .allSatisfy(size -> assertThat(size).isBetween(TARGET * 3L / 4, TARGET * 5L / 4));
  }
}
