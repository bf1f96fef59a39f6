package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.spark.internal.bridge.NativeMemory;
import io.serac.tests.support.Failure;
import io.serac.tests.support.Leaks;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.ObservedFileIo;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.TableProperties;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Native memory is bounded, and all is given back however a task ends. */
class NativeMemoryTest {
  private static final int REPEATS = 3;
  private static final TestTable TABLE =
      Numbers.table().rowGroupRows(5000).taskPerRowGroup().create();
  private static final DataFile DATA = TABLE.append(Numbers.rows(0, 20_000));
  private static final Semaphore WAITING_TASKS = new Semaphore(0);

  static {
    TABLE.deletePositions(DATA, position -> position % 10 == 0);
  }

  static List<TestTable> byteSources() {
    return List.of(TABLE, ObservedFileIo.observe(TABLE));
  }

  private static Statement inSmallBatches(TestTable table, String sql) {
    return table.query(sql).with(Settings.BATCH_SIZE, 100);
  }

  private static void assertAllReleased() {
    Leaks.assertNone(TABLE);
    assertThat(ObservedFileIo.openStreams(DATA)).isZero();
  }

  @ParameterizedTest
  @MethodSource("byteSources")
  void afterAWholeScan(TestTable table) {
    inSmallBatches(table, "SELECT max(data) FROM {t}").assertRows("'row 9999'");
    assertAllReleased();
  }

  @ParameterizedTest
  @MethodSource("byteSources")
  void afterALimit(TestTable table) {
    for (int i = 0; i < REPEATS; i++) {
      // A scan that is left early never gets to report its metrics.
      var run = inSmallBatches(table, "SELECT * FROM {t} LIMIT 1").mayReadNothing().runNative();
      assertThat(run.rows()).hasSize(1);
      assertAllReleased();
    }
  }

  @ParameterizedTest
  @MethodSource("byteSources")
  void afterAFailureInMidScan(TestTable table) {
    String failing = "SELECT data, if(id % 5000 = 2501, raise_error('halfway'), 0) FROM {t}";
    for (int i = 0; i < REPEATS; i++) {
      assertThat(inSmallBatches(table, failing).failure().messages()).contains("halfway");
      assertAllReleased();
    }
  }

  @ParameterizedTest
  @MethodSource("byteSources")
  void afterCancellation(TestTable table) throws Exception {
    UDF1<Long, Long> waitToBeKilled = NativeMemoryTest::waitToBeKilled;
    Spark.session().udf().register("wait_to_be_killed", waitToBeKilled, DataTypes.LongType);
    Statement stuck = inSmallBatches(table, "SELECT data, wait_to_be_killed(id) FROM {t}");

    for (int i = 0; i < REPEATS; i++) {
      CompletableFuture<Failure> running = CompletableFuture.supplyAsync(stuck::failure);
      try {
        assertThat(WAITING_TASKS.tryAcquire(2, 1, TimeUnit.MINUTES)).isTrue();
        assertThat(NativeMemory.openReaders()).isEqualTo(2);
        assertThat(NativeMemory.reservedBytes()).isPositive();
      } finally {
        Spark.session().sparkContext().cancelAllJobs();
      }
      assertThat(running.get().messages()).contains("cancel");
      assertAllReleased();
    }
  }

  private static long waitToBeKilled(long id) throws InterruptedException {
    WAITING_TASKS.release();
    while (!TaskContext.get().isInterrupted()) {
      Thread.sleep(5);
    }
    throw new InterruptedException("Killed at row " + id);
  }

  @Test
  void peakDoesNotGrowWithTheFile() {
    TestTable small = oneFileOfRowGroups(12);
    TestTable large = oneFileOfRowGroups(72);

    for (boolean localReads : List.of(true, false)) {
      assertThat(peakMemory(large, localReads))
          .isPositive()
          .isLessThan(peakMemory(small, localReads) * 3 / 2)
          .isLessThan(large.dataFiles().get(0).fileSizeInBytes() / 3);
    }
  }

  /** Row groups of about a megabyte. */
  private static TestTable oneFileOfRowGroups(int count) {
    return Numbers.table()
        .rowGroupRows(2000)
        .oneTask()
        .withoutDictionaries()
        .property(TableProperties.PARQUET_COMPRESSION, "uncompressed")
        .create()
        .sql(
            "INSERT INTO {t} SELECT id, concat(id, space(500)) FROM range(0, "
                + count * 2000
                + ", 1, 1)");
  }

  private static long peakMemory(TestTable table, boolean localReads) {
    return table
        .query("SELECT sum(id + octet_length(data)) FROM {t}")
        .with(Settings.LOCAL_IO, localReads)
        .runNative()
        .metric(Metrics.PEAK_MEMORY);
  }

  @Test
  void aBudgetThatNoBatchFitsIsNamed() {
    Statement starved = TABLE.query("SELECT * FROM {t}").with(Settings.MAX_MEMORY, "1k");

    assertThat(starved.failure().messages()).contains(Settings.MAX_MEMORY);
    assertAllReleased();
  }
}
