package io.serac.tests.delta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.DeltaTwins;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Run;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.delta.files.TahoeBatchFileIndex;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Delta's commands find their rows natively, and its reads run no job on a small log. */
class DeltaRowLevelTest {
  private static final int ROWS = 20_000;
  private static final String MERGE =
      "MERGE INTO {t} t USING (%s) s ON t.id = s.id AND t.data = s.data ";
  private static final String UPSERT =
      "WHEN MATCHED THEN UPDATE SET data = 'merged' WHEN NOT MATCHED THEN INSERT *";

  private static DeltaTwins twins() {
    return DeltaTwins.of(
            DeltaTable.ofNumbers(ROWS, DeltaTwins.STATS).sql("DELETE FROM {t} WHERE id % 100 = 99"))
        .with(Settings.FILTERED_ROWS, 1)
        .with(Settings.SHUFFLE_PARTITIONS, 1);
  }

  private static String source(int step) {
    return "SELECT id, concat('row ', id) data FROM range(1, %d, %d, 1)"
        .formatted(ROWS + 500, step);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void deletedPositionsComeStraightFromTheScan(boolean adaptive) {
    DeltaTwins twins =
        DeltaTwins.of(DeltaTable.ofNumbers(ROWS, DeltaTwins.STATS))
            .with(Settings.ADAPTIVE, adaptive)
            .with("spark.sql.files.maxPartitionBytes", 50_000);

    Run first = twins.change("DELETE FROM {t} WHERE id % 10 = 3");
    Run second = twins.change("DELETE FROM {t} WHERE id BETWEEN 1000 AND 14999");
    Run byRows = twins.change("DELETE FROM {t} WHERE reverse(data) LIKE '77%'");
    Run off =
        twins
            .with("spark.serac.deltaVectors.enabled", false)
            .change("DELETE FROM {t} WHERE id = 5");

    assertThat(Stream.of(first, second, byRows, off).map(run -> run.total("seracMaskedPositions")))
        .containsExactly(2000L, 12_600L, 0L, 0L);
    assertThat(twins.fallbacks("collect deleted positions"))
        .containsExactly("spark.serac.deltaVectors.enabled is false");
    assertThat(byRows.nodes()).anyMatch(node -> node.nodeName().equals("SeracCollectPositions"));
    twins.assertSame("SELECT *, _metadata.row_index FROM {t}");
  }

  @ParameterizedTest
  @CsvSource({
    "13, " + UPSERT,
    "997, WHEN MATCHED THEN DELETE",
    "97, WHEN NOT MATCHED THEN INSERT *"
  })
  void aMergeJoinsOnlyTheRowsThatMayMatch(int step, String clauses) {
    DeltaTwins twins = twins();
    Path folder = Scratch.newPath("");
    Spark.session().sql(source(step)).write().parquet(folder.toString());

    Run run = twins.change(MERGE.formatted("SELECT * FROM parquet.`" + folder + "`") + clauses);

    assertFiltered(run, ROWS / step * 2);
    twins.assertSame("SELECT * FROM {t}");
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 10 << 20})
  void aSourceThatMatchesNothingIsStillCounted(int broadcastBytes) {
    DeltaTwins twins = twins().with(Settings.BROADCAST_THRESHOLD, broadcastBytes);

    Run run =
        twins.change(
            MERGE.formatted("SELECT -1 - id id, 'new' data FROM range(0, 3000, 1, 1)") + UPSERT);

    assertFiltered(run, 1);
  }

  @Test
  void theSourcesKeysDoNotComeFromAStaleCache() {
    DeltaTwins twins = twins().with("spark.databricks.delta.merge.materializeSource", "none");
    Path folder = Scratch.newPath("");
    Spark.session().range(1, 2).write().parquet(folder + "/q=1");
    Dataset<Row> stale = Spark.session().sql("SELECT id FROM parquet.`" + folder + "`").cache();
    try {
      assertThat(stale.count()).isOne();
      Spark.session().range(30, 31).write().parquet(folder + "/q=2");

      assertFiltered(
          twins.write(
              "MERGE INTO {t} t USING parquet.`"
                  + folder
                  + "` s ON t.id = s.id WHEN MATCHED THEN UPDATE SET data = 'x' WHEN NOT MATCHED"
                  + " THEN INSERT (id) VALUES (s.id)"),
          3);
    } finally {
      stale.unpersist();
    }
  }

  @Test
  void aMergeKeepsItsErrorAndTheRowsThatItsSourceLacks() {
    DeltaTwins twins = twins();

    twins.fail(MERGE.formatted(source(50) + " UNION ALL " + source(100)) + UPSERT);
    twins.write(
        MERGE.formatted(source(50))
            + UPSERT
            + " WHEN NOT MATCHED BY SOURCE AND t.id % 2 = 0 THEN DELETE");

    twins.assertSame("SELECT * FROM {t}");
  }

  private static void assertFiltered(Run run, long most) {
    assertThat(
            run.nodes().stream()
                .filter(
                    node ->
                        node.nodeName().equals("SeracCompute")
                            && node.toString().contains("might_contain"))
                .map(node -> node.metrics().apply("seracOutputRows").value()))
        .hasSize(
            run.nodes(FileSourceScanExec.class).stream()
                .filter(scan -> scan.relation().location() instanceof TahoeBatchFileIndex)
                .toList()
                .size())
        .isNotEmpty()
        .allMatch(rows -> rows < most);
  }

  @Test
  void aReadRunsNoJobOnASmallLogAndStillSkipsFiles() {
    DeltaTable table =
        DeltaTable.ofNumbers(100, DeltaTwins.STATS)
            .sql("INSERT INTO {t} " + DeltaTable.numbers(100, 200))
            .sql("DELETE FROM {t} WHERE id % 50 = 0");
    Statement query = table.query("SELECT * FROM {t} WHERE id > 120");
    Predicate<SparkPlan> scansTheLog = node -> node.nodeName().contains("Delta Table State");

    assertThat(query.assertSameAsStock().metric(Metrics.SPLITS)).isOne();

    assertThat(query.runNative().nodes()).noneMatch(scansTheLog);
    assertThat(query.with("spark.serac.deltaLog.enabled", false).runNative().nodes())
        .anyMatch(scansTheLog);
    table.sql("DELETE FROM {t} WHERE id = 121");
    assertThat(query.assertSameAsStock().rows()).hasSize(77);
  }

  @Test
  void aCheckpointOfAnEmptyTableHasStocksFiles() {
    DeltaTwins twins =
        DeltaTwins.create(
            "id int", "", "'delta.checkpointPolicy' = 'v2'", "'delta.checkpointInterval' = 1");

    twins.change("ALTER TABLE {t} ADD COLUMN more int");

    assertThat(twins.serac().folder().resolve("_delta_log/_sidecars")).isNotEmptyDirectory();
  }

  @Test
  void fieldsOfMetadataAreColumnsOfTheNativeScan() {
    DeltaTable table =
        DeltaTable.ofNumbers(
                100, "'delta.enableRowTracking' = true", "'delta.columnMapping.mode' = 'name'")
            .sql("UPDATE {t} SET data = 'x' WHERE id % 9 = 0");

    Run run =
        table
            .query(
                "SELECT _metadata.file_name, _metadata.file_modification_time, _metadata.row_id,"
                    + " max(_metadata.row_index) FROM {t} WHERE id % 2 = 0 AND _metadata.file_size"
                    + " > 0 GROUP BY ALL")
            .assertSameAsStock();

    assertThat(run.total("seracComputedRows")).isEqualTo(50);
  }

  /** The rival touches no row that the MERGE matches, and commits while the MERGE runs. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "DELETE FROM {t} WHERE id = 19998",
        "INSERT INTO {t} SELECT 123456, 'x'",
        "ALTER TABLE {t} ADD COLUMN more int"
      })
  void aConcurrentWriterConflictsAsOnStock(String rival) {
    DeltaTwins twins = twins();
    List<String> outcomes = new ArrayList<>();
    for (DeltaTable table : List.of(twins.stock(), twins.serac())) {
      String command = rival.replace("{t}", table.name());
      AtomicBoolean isFirst = new AtomicBoolean(true);
      Race.rival =
          () -> {
            if (isFirst.getAndSet(false)) {
              CompletableFuture.runAsync(
                      () -> Spark.session().newSession().sql(command),
                      task -> new Thread(task).start())
                  .join();
            }
          };
      Spark.session().udf().register("race", (UDF1<Long, Long>) Race::run, DataTypes.LongType);
      Statement merge =
          table
              .query(MERGE.formatted("SELECT race(1L) id, 'row 1' data") + UPSERT)
              .with(Settings.FILTERED_ROWS, 1)
              .with(Settings.ENABLED, table.equals(twins.serac()));
      outcomes.add(String.valueOf(catchThrowable(merge::run)).replaceAll("(?s)[:\\s].*", ""));
    }

    assertThat(outcomes.get(1)).isEqualTo(outcomes.get(0)).endsWith("Exception");
    twins.assertSame("SELECT * FROM {t}");
  }

  /** Tasks run in this JVM, so a function can start the rival. */
  private static final class Race {
    private static volatile Runnable rival = () -> {};

    static Long run(Long value) {
      rival.run();
      return value;
    }
  }
}
