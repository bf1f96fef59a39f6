package io.serac.tests.maintenance;

import static io.serac.tests.maintenance.Compaction.REWRITE_ALL;
import static io.serac.tests.maintenance.Procedures.options;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import io.serac.tests.support.Twins;
import java.util.List;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How large a compaction's files are, and how much memory it takes to write them. */
class CompactionSizeTest {
  private static final int KIB = 1024;
  private static final int BUDGET = 16 * KIB * KIB;
  private static final String CHECKSUM = "SELECT count(*), bit_xor(xxhash64(id, data)) FROM {t}";

  @ParameterizedTest(name = "{0} files of {1} rows")
  @CsvSource({"16, 1000", "1, 16000"})
  void targetSizeGivesAsManyFilesAsOnStock(int files, int rowsEach) {
    int target = 256 * KIB;
    Twins twins = Twins.of(() -> digests(files, rowsEach, 32 * KIB));
    String options = options("target-file-size-bytes=" + target);

    Compaction.call(twins.stock(), options).runStock();
    Compaction compaction =
        Compaction.of(twins.serac(), Compaction.call(twins.serac(), options)).assertFileToFile();

    assertThat(compaction.added()).hasSizeGreaterThan(3).hasSameSizeAs(twins.stock().dataFiles());
    assertThat(compaction.added())
        .allSatisfy(file -> assertThat(file.fileSizeInBytes()).isLessThan(target * 18L / 10));
    twins.assertSame(CHECKSUM);
  }

  @Test
  void memoryDoesNotGrowWithTheGroup() {
    Compaction small = inOneTaskWithinBudget(digests(3, 20_000, 512 * KIB));
    Compaction large = inOneTaskWithinBudget(digests(24, 20_000, 512 * KIB));

    assertThat(large.added().get(0).fileSizeInBytes()).isGreaterThan(2L * BUDGET);
    assertThat(large.metric(Metrics.PEAK_MEMORY))
        .isPositive()
        .isLessThan(2 * small.metric(Metrics.PEAK_MEMORY));
  }

  private static Compaction inOneTaskWithinBudget(TestTable table) {
    List<String> before = table.query(CHECKSUM).runStock().rows();
    Statement call = Compaction.call(table, options(REWRITE_ALL)).with(Settings.MAX_MEMORY, BUDGET);

    Compaction compaction = Compaction.of(table, call).assertFileToFile();

    assertThat(compaction.run().tasks()).isOne();
    assertThat(table.query(CHECKSUM).runStock().rows()).isEqualTo(before);
    return compaction;
  }

  /** Rows of about 76 bytes in any writer's files. */
  private static TestTable digests(int files, int rowsEach, int rowGroupBytes) {
    return Numbers.table()
        .withoutDictionaries()
        .property(TableProperties.PARQUET_COMPRESSION, "uncompressed")
        .property(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, rowGroupBytes)
        .create()
        .sql(
            "INSERT INTO {t} SELECT id, sha2(string(id), 256) FROM range(0, %d, 1, %d)"
                .formatted(files * rowsEach, files));
  }
}
