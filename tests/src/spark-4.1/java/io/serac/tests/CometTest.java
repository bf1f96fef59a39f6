package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.spark.internal.bridge.NativeMemory;
import io.serac.tests.support.ChildJvm;
import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Failure;
import io.serac.tests.support.Leaks;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Run;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Comet's operators over Serac's scans. Only the Gradle task {@code testComet} runs this. */
class CometTest {
  private static final String SHARED = "seracRowsToComet";
  private static final String SELF_JOIN =
      "SELECT a.id, b.data FROM {t} a JOIN {t} b ON a.id = b.id + 1";
  private static final TestTable NUMBERS = numbers(5000);

  private static TestTable numbers(int rows) {
    TestTable table = Numbers.table().pageRows(500).create();
    table.deletePositions(table.append(Numbers.rows(0, rows)), position -> position % 7 == 0);
    return table;
  }

  @AfterEach
  void nothingIsStillHeld() throws ReflectiveOperationException {
    assertNothingIsHeld(NUMBERS);
  }

  static void assertNothingIsHeld(TestTable table) throws ReflectiveOperationException {
    Spark.awaitTasks();
    Leaks.assertNone(table);
    Object allocator =
        Class.forName("org.apache.comet.package").getMethod("CometArrowAllocator").invoke(null);
    assertThat(MethodUtils.invokeMethod(allocator, "getAllocatedMemory"))
        .as("bytes that Comet's Arrow vectors hold")
        .isEqualTo(0L);
  }

  private static Run assertOnComet(Statement query) {
    Run run = query.assertSameAsStock();
    assertThat(run.total(SHARED)).as(run.plan()).isPositive();
    return run;
  }

  @ParameterizedTest
  @CsvSource({"true, -1", "false, -1", "true, 10000000", "false, 10000000"})
  void joinsWithAndWithoutAdaptiveExecution(boolean isAdaptive, long broadcastBytes) {
    Run run =
        assertOnComet(
            NUMBERS
                .query(SELF_JOIN)
                .with(Settings.ADAPTIVE, isAdaptive)
                .with(Settings.BROADCAST_THRESHOLD, broadcastBytes)
                .with(Settings.BATCH_SIZE, 300));
    assertThat(run.plan()).containsPattern("Comet\\w+Join").contains("SeracToComet");
  }

  @Test
  void everyTypeAndLayoutOfDelta() {
    DeltaTable table =
        DeltaTable.empty()
            .create(
                "PARTITIONED BY (part)",
                """
                SELECT id, string(id % 2) AS part, tinyint(id) AS tiny, smallint(-id) AS small, nullif(id % 3 = 0, id % 5 = 0) AS flag,
                  float(id / 3) AS f, id / 7 AS d, cast(-id / 8 AS decimal(12, 3)) AS short, cast(id * 1e20 AS decimal(30, 2)) AS wide,
                  date_add(DATE'2020-01-01', int(id)) AS day, timestamp_seconds(id * 9999) AS at, nullif(concat('é', id % 4), 'é1') AS text,
                  binary(string(id)) AS bytes, if(id % 4 = 0, null, struct(id AS n, array(string(id), null) AS items)) AS nested,
                  map(id, array(id / 2)) AS pairs
                FROM range(0, 100, 1, 1)
                """)
            .sql("DELETE FROM {t} WHERE id % 9 = 0")
            .sql("ALTER TABLE {t} ADD COLUMN added string");
    Statement join = table.query("SELECT a.* FROM {t} a JOIN {t} b ON a.id = b.id + 1");
    assertOnComet(join);
    assertOnComet(join.with("spark.comet.convert.parquet.enabled", true));
  }

  @Test
  void aSplitThatStockReadsIsCopied() {
    TestTable table =
        numbers(100)
            .sql("ALTER TABLE {t} SET TBLPROPERTIES ('write.format.default' = 'orc')")
            .sql("INSERT INTO {t} VALUES (100, 'orc')");
    Statement query =
        table.query("SELECT a.id, b.data FROM {t}.changes a JOIN {t}.changes b USING (id)");
    Run run = query.run();
    assertThat(run.plan()).contains("SeracToComet");
    assertThat(run.rows())
        .contains("100, 'orc'")
        .containsExactlyInAnyOrderElementsOf(query.with(Settings.COMET, false).run().rows());
  }

  @Test
  void seracAggregatesUnlessItsGroupsFeedAJoin() {
    String groups =
        "SELECT id % 9 AS key, avg(cast(id AS decimal(9, 2))) AS mean FROM {t} GROUP BY 1";
    assertThat(NUMBERS.query(groups).assertSameAsStock().plan()).contains("partialAggregate");
    Run joined =
        assertOnComet(NUMBERS.query("SELECT * FROM (" + groups + ") JOIN {t} ON key = id"));
    assertThat(joined.plan()).contains("CometHashAggregate").doesNotContain("partialAggregate");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theKeysOfABroadcastJoinStillFilterTheScan(boolean isAdaptive) {
    String keys = "(SELECT id FROM " + numbers(20) + " WHERE id > 9)";
    Run run =
        assertOnComet(
            NUMBERS
                .query("SELECT /*+ BROADCAST(k) */ * FROM {t} JOIN " + keys + " k USING (id)")
                .with(Settings.ADAPTIVE, isAdaptive)
                .with(Settings.FILTERED_ROWS, 1));

    assertThat(run.plan()).contains("CometBroadcastHashJoin");
    assertThat(run.total("seracJoinKeys")).isEqualTo(isAdaptive ? 9 : 0);
    assertThat(run.total(SHARED)).isLessThan(100);
  }

  @Test
  void aCancelledJobFreesBothSides() throws Exception {
    // The join has 20 billion rows, so it is still running when it is cancelled.
    Statement endless =
        NUMBERS
            .query(
                "SELECT /*+ BROADCAST(b, c) */ sum(hash(a.data, b.data, c.id)) FROM {t} a JOIN {t}"
                    + " b ON a.id % 2 = b.id % 2 JOIN {t} c ON b.id % 2 = c.id % 2")
            .with(Settings.BATCH_SIZE, 50);
    CompletableFuture<Failure> running = CompletableFuture.supplyAsync(endless::failure);
    long busySince = System.nanoTime();
    while (System.nanoTime() - busySince < TimeUnit.SECONDS.toNanos(1) && !running.isDone()) {
      Thread.sleep(10);
      busySince = NativeMemory.openReaders() > 0 ? busySince : System.nanoTime();
    }

    Spark.session().sparkContext().cancelAllJobs();

    assertThat(running.get().messages()).contains("cancel");
  }

  @Test
  void anUntestedCometKeepsItsOwnScansAndGetsOneWarning() throws Exception {
    Path folder = Files.createDirectory(Scratch.newPath("-version"));
    Files.writeString(folder.resolve("comet-git-info.properties"), "git.build.version=9.0.0");

    List<String> output =
        ChildJvm.run(
            jars -> Stream.concat(Stream.of(folder.toString()), jars),
            List.of(),
            ActivationTest.Jobs.class,
            Scratch.warehouse().toString(),
            numbers(3).name(),
            "spark.plugins=org.apache.spark.CometPlugin,"
                + Spark.PLUGIN
                + " spark.memory.offHeap.enabled=true spark.memory.offHeap.size=1g"
                + " spark.shuffle.manager=org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager");

    assertThat(output)
        .contains("rows [[1], [2]]")
        .anyMatch(line -> line.startsWith("scan CometIcebergNativeScan"));
    assertThat(output)
        .filteredOn(line -> line.contains("Serac cannot hand"))
        .singleElement()
        .asString()
        .contains("Comet 9.0.0");
  }

  @Test
  void aReusedExchangeAndALimit() {
    String both = "WITH j AS (" + SELF_JOIN + ") SELECT * FROM j UNION ALL SELECT * FROM j";
    Run reused = assertOnComet(NUMBERS.query(both).with(Settings.BROADCAST_THRESHOLD, -1));
    assertThat(reused.plan()).contains("ReusedExchange");
    assertThat(
            NUMBERS.query(SELF_JOIN + " LIMIT 3").with(Settings.BATCH_SIZE, 50).runNative().rows())
        .hasSize(3);
  }

  @Test
  void aFailureOnEitherSideKeepsItsCause() {
    assertThat(
            NUMBERS
                .query(SELF_JOIN + " WHERE a.id / (b.id - 2000) > 0")
                .with(Settings.BATCH_SIZE, 50)
                .failure()
                .messages())
        .contains("DIVIDE_BY_ZERO");
    TestTable lost = numbers(100);
    String file = lost.dataFiles().get(0).location();
    lost.iceberg().io().deleteFile(file);
    assertThat(lost.query(SELF_JOIN).with(Settings.BROADCAST_THRESHOLD, -1).failure().messages())
        .contains(file);
  }

  @Test
  void batchesThatCometKeepsDoNotStallTheReader() {
    TestTable table =
        Numbers.table()
            .create()
            .sql("INSERT INTO {t} SELECT id, repeat(id, 100) FROM range(0, 200000, 1, 1)");
    assertOnComet(
        table
            .query(
                "SELECT count(*), max(length(data)) FROM (SELECT * FROM {t} SORT BY data LIMIT"
                    + " 199999)")
            .with(Settings.MAX_MEMORY, "24m"));
  }

  @Test
  void aStringThatIsNotUtf8FailsWithAWayOut() {
    Statement join =
        DeltaTable.of("SELECT id, string(unhex('FF41')) AS odd FROM range(3)")
            .query("SELECT a.id FROM {t} a JOIN {t} b USING (odd)");

    assertThat(join.failure().messages()).contains("column odd", "spark.serac.comet.enabled=false");
    join.with("spark.serac.comet.enabled", false).assertSameAsStock();
  }

  @Test
  void theNameOfARowsFileIsItsOwn() {
    TestTable table = Numbers.table().oneTask().create();
    IntStream.range(0, 3).forEach(file -> table.append(Numbers.rows(file * 10, file * 10 + 10)));
    table
        .query(
            "SELECT input_file_name(), count(*) FROM {t} WHERE reverse(data) != '1 wor' GROUP BY 1")
        .assertSameAsStock();
  }

  @Test
  void rowsForSparkAndTheSwitchTakeNoDetour() {
    assertThat(NUMBERS.query("SELECT * FROM {t} WHERE id > 9").assertSameAsStock().plan())
        .doesNotContain("Comet");
    assertThat(
            NUMBERS
                .query(SELF_JOIN)
                .with("spark.serac.comet.enabled", false)
                .assertSameAsStock()
                .plan())
        .doesNotContain("SeracToComet");
  }
}
