package io.serac.tests;

import static io.serac.tests.support.Io.pathOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.serac.tests.support.Damage;
import io.serac.tests.support.Failure;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.ObservedFileIo;
import io.serac.tests.support.Run;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.StorageStatistics;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bytes come through the table's FileIO, unless that would only open a plain local file. */
class ByteSourceTest {
  private static final int ROWS = 100_000;
  private static final String CHECKSUM = "SELECT count(*), bit_xor(xxhash64(*)) FROM {t}";
  private static final TestTable TABLE =
      Numbers.table()
          .rowGroupRows(ROWS / 4)
          .property(TableProperties.PARQUET_COMPRESSION, "uncompressed")
          .create();
  private static final DataFile DATA = TABLE.append(Numbers.rows(0, ROWS));
  private static final DeleteFile VECTOR = TABLE.deletePositions(DATA, p -> p % 10 == 0);
  private static final List<String> EXPECTED = TABLE.query(CHECKSUM).runStock().rows();

  private static final class StoreUnavailable extends IOException {
    private static final long serialVersionUID = 1L;

    StoreUnavailable() {
      super("The store is unavailable");
    }
  }

  /** Only Hadoop's own streams look at the checksum file that it keeps beside a local file. */
  @Test
  void localFilesAreReadDirectlyUnlessSwitchedOff() throws IOException {
    TestTable table = Numbers.table().create().sql("INSERT INTO {t} VALUES (1, 'a')");
    Path checksums = Damage.hadoopChecksums(pathOf(table.dataFiles().get(0)));
    byte[] bytes = Files.readAllBytes(checksums);
    bytes[bytes.length - 1] ^= 1;
    Files.write(checksums, bytes);
    Statement select = table.query("SELECT * FROM {t}");

    select.assertRows("1, 'a'");
    assertThat(select.with(Settings.LOCAL_IO, false).failure().chain())
        .hasAtLeastOneElementOfType(ChecksumException.class);
  }

  /** Spark takes a task's input size from these statistics. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void hadoopsStatisticsCountEitherSourceOnce(boolean localReads) {
    StorageStatistics statistics = FileSystem.getGlobalStorageStatistics().get("file");
    long before = statistics.getLong("bytesRead");

    TABLE.query(CHECKSUM).with(Settings.LOCAL_IO, localReads).assertRows(EXPECTED);

    assertThat(statistics.getLong("bytesRead") - before)
        .isCloseTo(DATA.fileSizeInBytes(), withinPercentage(20));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anUnknownFileIoSuppliesEveryByte(boolean ranged) {
    TestTable table = ranged ? ObservedFileIo.observeRanged(TABLE) : ObservedFileIo.observe(TABLE);
    List.of(DATA, VECTOR).forEach(ObservedFileIo::takeBytesRead);

    Run run = table.query(CHECKSUM).assertRows(EXPECTED);

    assertThat(ObservedFileIo.takeBytesRead(DATA))
        .isEqualTo(run.metric(Metrics.BYTES_READ))
        .isBetween(DATA.fileSizeInBytes() * 9 / 10, DATA.fileSizeInBytes() * 11 / 10);
    assertThat(ObservedFileIo.takeBytesRead(VECTOR))
        .isGreaterThanOrEqualTo(VECTOR.contentSizeInBytes());
    assertThat(ObservedFileIo.openStreams(DATA) + ObservedFileIo.openStreams(VECTOR)).isZero();
  }

  @Test
  void theFileIosOwnExceptionSurfaces() {
    assertSurfaces(VECTOR, Long.MAX_VALUE);
    assertSurfaces(DATA, Long.MAX_VALUE);
  }

  @Test
  void alsoFromPagesAfterTheFooterWasRead() {
    assertSurfaces(DATA, DATA.fileSizeInBytes() / 2);
  }

  private static void assertSurfaces(ContentFile<?> file, long failingBelow) {
    ObservedFileIo.intercept(
        file,
        position -> {
          if (position < failingBelow) {
            throw new StoreUnavailable();
          }
        });
    try {
      Failure failure = ObservedFileIo.observe(TABLE).query(CHECKSUM).failure();

      assertThat(failure.chain()).hasAtLeastOneElementOfType(StoreUnavailable.class);
      assertThat(ObservedFileIo.openStreams(file)).isZero();
    } finally {
      ObservedFileIo.stopIntercepting(file);
    }
  }
}
