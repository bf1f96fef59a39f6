package io.serac.tests;

import static io.serac.tests.support.Rows.row;
import static io.serac.tests.support.Rows.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.spark.internal.bridge.NativeMemory;
import io.serac.tests.support.Damage;
import io.serac.tests.support.Leaks;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.ObservedFileIo;
import io.serac.tests.support.Run;
import io.serac.tests.support.Settings;
import io.serac.tests.support.SharedLoads;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Delete files that tasks share: loaded once, within the memory limit, and never skipped. */
@Timeout(value = 600, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SharedDeletesTest {
  private static final List<String> ID = List.of("id");
  private static final int ROWS = 400;
  private static final List<String> ODD_ROWS = Numbers.expected(ROWS, id -> id % 2 == 1);
  private static final long MEGABYTE = 1 << 20;

  private final TestTable table =
      Numbers.table().version(2).rowGroupRows(100).taskPerRowGroup().create();

  private DeleteFile deleteEvenRows(FileContent kind) {
    DataFile data = table.append(Numbers.rows(0, ROWS));
    return kind == FileContent.POSITION_DELETES
        ? table.deletePositions(data, position -> position % 2 == 0)
        : table.deleteKeys(ID, rows(ROWS / 2, i -> row(i * 2L)));
  }

  @ParameterizedTest
  @EnumSource(names = {"POSITION_DELETES", "EQUALITY_DELETES"})
  void aTaskWaitsWhileAnotherLoads(FileContent kind) {
    assertRecoversFrom(kind, () -> new IOException("The store is unavailable"), "unavailable");
  }

  @ParameterizedTest
  @EnumSource(names = {"POSITION_DELETES", "EQUALITY_DELETES"})
  void aCancelledLoadStrandsNoWaiterAndIsNotRemembered(FileContent kind) {
    assertRecoversFrom(
        kind,
        () -> {
          Spark.session().sparkContext().cancelAllJobs();
          LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
          return new InterruptedIOException();
        },
        "cancel");
  }

  @ParameterizedTest
  @EnumSource(names = {"POSITION_DELETES", "EQUALITY_DELETES"})
  void eachCatalogAndSnapshotOfAQueryLoadsItsOwn(FileContent kind) {
    deleteEvenRows(kind);
    long earlier = table.snapshotId();
    table.deleteKeys(ID, List.of(row(1L)));
    String other = ObservedFileIo.observe(table).name();

    Statement union =
        table.query(
            "SELECT min(id) FROM {t} UNION ALL SELECT min(id) FROM %s UNION ALL SELECT min(id) FROM {t} VERSION AS OF %d"
                .formatted(other, earlier));

    SharedLoads.assertFilesRead(2 + 2 + 1, () -> union.assertRows("3", "3", "1"));
  }

  private void assertRecoversFrom(FileContent kind, Supplier<IOException> fault, String message) {
    DeleteFile deletes = deleteEvenRows(kind);
    AtomicBoolean first = new AtomicBoolean(true);
    ObservedFileIo.intercept(
        deletes,
        position -> {
          if (first.getAndSet(false)) {
            // Gives the other task time to ask for the same file.
            LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
          }
          throw fault.get();
        });
    Statement select = ObservedFileIo.observe(table).query("SELECT * FROM {t}");

    assertThat(select.failure().messages()).contains(message);
    Leaks.assertNone(table);

    ObservedFileIo.stopIntercepting(deletes);
    select.assertRows(ODD_ROWS);
  }

  @ParameterizedTest
  @EnumSource(names = {"POSITION_DELETES", "EQUALITY_DELETES"})
  void aDamagedFileFailsTheQuery(FileContent kind) {
    DeleteFile deletes = deleteEvenRows(kind);

    Damage.rewrite(deletes, bytes -> new byte[bytes.length]);
    assertFailsNaming(deletes, "magic|footer");
    Damage.truncate(deletes, deletes.fileSizeInBytes() / 2);
    assertFailsNaming(deletes, "truncat|end of|EOF|short|footer");
    Damage.remove(deletes);
    assertFailsNaming(deletes, "not exist|not found|no such file|NotFound");
  }

  private void assertFailsNaming(DeleteFile file, String cause) {
    assertThat(table.query("SELECT count(*) FROM {t}").failure().messages())
        .contains(file.location())
        .containsPattern("(?i)" + cause);
    Leaks.assertNone(table);
  }

  @Test
  void hundredsOfThousandsOfKeysInHundredsOfFiles() {
    int files = 200;
    int keysPerFile = 1000;
    int rows = 2 * files * keysPerFile;
    TestTable large = TestTable.of("id bigint").taskPerRowGroup().create();
    // Each data file's bounds overlap only some of the delete files.
    large.append(rows(rows / 2, i -> row((long) i)));
    large.append(rows(rows / 2, i -> row(rows / 2L + i)));
    var writer = large.files();
    large.commit(
        List.of(),
        IntStream.range(0, files)
            .mapToObj(
                f ->
                    writer.equalityDeletes(
                        ID, rows(keysPerFile, i -> row(2L * (f * keysPerFile + i)))))
            .toList());

    Statement totals = large.query("SELECT count(*), sum(id % 2) FROM {t}");

    SharedLoads.assertFilesRead(files, () -> totals.assertRows("200000, 200000"));
  }

  @Test
  void moreKeysThanFitInMemory() {
    assertBounded(2_000_000, 16 * MEGABYTE);
  }

  @Test
  @EnabledIfSystemProperty(named = "serac.large", matches = "true")
  void twentyMillionKeysIn256Megabytes() {
    assertBounded(20_000_000, 256 * MEGABYTE);
  }

  /** Deletes the even ids from a table of every seventh id, by keys of 16 bytes. */
  private static void assertBounded(int keys, long limit) {
    int files = 10;
    TestTable large =
        TestTable.of("id bigint, twin bigint").withoutDictionaries().oneTask().create();
    large.append(rows(keys / 10, i -> row(i * 7L, i * -7L)));
    for (int f = 0; f < files; f++) {
      long first = 2L * f;
      large.deleteKeys(
          List.of("id", "twin"),
          rows(keys / files, i -> row(first + 2L * files * i, -first - 2L * files * i)));
    }

    Run run =
        large
            .query("SELECT count(*), sum(id % 2) FROM {t}")
            .with(Settings.MAX_MEMORY, limit / MEGABYTE + "m")
            .assertRows(keys / 20 + ", " + keys / 20);

    assertThat(run.metric(Metrics.PEAK_MEMORY)).isLessThanOrEqualTo(limit);
    assertThat(NativeMemory.cachedBytes()).isLessThanOrEqualTo(limit);
    Leaks.assertNone(large);
  }
}
