package io.serac.tests.write;

import static io.serac.tests.support.Rows.row;
import static io.serac.tests.write.support.TwinTables.numbers;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Failure;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commands;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.Feed;
import io.serac.tests.write.support.NativeProof;
import io.serac.tests.write.support.TwinTables;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.DataFrameWriterV2;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every kind of statement that only adds or replaces data files. */
class StatementsTest {
  private static TwinTables threePartitions() {
    return TwinTables.ofNumbers(
        Numbers.table().partitionedBy(by -> by.truncate("id", 100)), 1, 300);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void insert(int version) {
    TwinTables twins = TwinTables.of(Numbers.table().version(version));

    twins.write("INSERT INTO {t} VALUES (-1, 'one'), (null, null)");
    Commit commit =
        twins.write("INSERT INTO {t} SELECT id, string(id) FROM range(0, 30000, 1, 3)").serac();

    assertThat(commit.dataFiles()).hasSize(3);
    assertThat(commit.metric(Commit.ROWS_WRITTEN)).isEqualTo(30_000);
    assertThat(commit.metric(Commit.COLUMNAR_ROWS)).isZero();
  }

  @Test
  void tasksWithoutRowsLeaveNoFile() {
    TwinTables twins = TwinTables.of(Numbers.table());
    String insert = "INSERT INTO {t} SELECT id, 'x' FROM range(0, 400, 1, 4) WHERE id < ";

    assertThat(twins.write(insert + 50).serac().dataFiles()).hasSize(1);
    Commits nothing = twins.run(insert + 0);

    assertThat(nothing.serac().filesOnDisk()).isEmpty();
    nothing.assertSame(commit -> commit.snapshots().size());
  }

  @Test
  void aNativeScanFeedsBatches() {
    TestTable source = Numbers.table().rowGroupRows(4000).taskPerRowGroup().create();
    source.deletePositions(source.append(Numbers.rows(0, 10_000)), position -> position % 10 == 0);
    TwinTables twins = TwinTables.of(Numbers.table()).with(Settings.BATCH_SIZE, 777);

    Commit commit = twins.write(Feed.BATCHES.insertFrom(source)).serac();

    assertThat(commit.metric(Commit.COLUMNAR_ROWS)).isEqualTo(9000);
    assertThat(commit.nodesNamed("SeracFeedBatches")).hasSize(1);
    assertThat(commit.nodesNamed("ColumnarToRow")).isEmpty();
  }

  @Test
  void batchesWithConstantsPromotionsAndColumnsInAnotherOrder() {
    TestTable source =
        TestTable.of("p string, n int, f float, d decimal(9,2)")
            .partitionedBy(by -> by.identity("p"))
            .create();
    source.sql("INSERT INTO {t} SELECT nullif(string(id % 3), '0'), id, id, id FROM range(90)");
    source
        .iceberg()
        .updateSchema()
        .updateColumn("n", Types.LongType.get())
        .updateColumn("f", Types.DoubleType.get())
        .updateColumn("d", Types.DecimalType.of(30, 2))
        .addColumn("added", Types.DateType.get())
        .commit();
    TwinTables twins =
        TwinTables.of(TestTable.of("added date, d decimal(30,2), f double, n bigint, p string"));

    // Stock's vectorized reader throws on some promotions.
    twins.write(
        table ->
            table
                .query("INSERT INTO {t} SELECT added, d, f, n, p FROM " + source.name())
                .with(Settings.STOCK_VECTORIZATION, table == twins.serac()));
  }

  @Test
  void batchesOfAnotherSource() {
    Path folder = Scratch.newPath("");
    Spark.session().sql(numbers(0, 5000)).write().parquet(folder.toString());

    TwinTables.of(Numbers.table()).write("INSERT INTO {t} SELECT * FROM parquet.`" + folder + "`");
  }

  @ParameterizedTest
  @CsvSource({"static, 10", "dynamic, 210"})
  void insertOverwrite(String mode, int rowsLeft) {
    TwinTables twins = threePartitions().with("spark.sql.sources.partitionOverwriteMode", mode);

    Commits commits = twins.write("INSERT OVERWRITE {t} " + numbers(150, 160));

    commits.each(
        commit ->
            assertThat(commit.snapshot().summary()).containsEntry("total-records", "" + rowsLeft));
  }

  @Test
  void insertOverwriteOfANamedPartition() {
    TwinTables.ofNumbers(Numbers.table().partitionedBy(by -> by.identity("data")), 1, 3)
        .write("INSERT OVERWRITE {t} PARTITION (data = 'row 1') VALUES (10), (11)");
  }

  @Test
  void writeTo() {
    TwinTables twins = threePartitions();

    twins.write(table -> Commands.append(table, numbers(300, 320), Map.of()));
    twins.write(
        table -> Commands.of("overwrite", () -> rowsTo(table, 5, 9).overwrite(expr("id < 100"))));
    twins.write(
        table -> Commands.of("overwritePartitions", rowsTo(table, 250, 255)::overwritePartitions));

    assertThat(twins.serac().query("SELECT id FROM {t}").runStock().rows())
        .hasSize(4 + 100 + 5 + 20);
  }

  @Test
  void createAndReplaceTableAsSelect() throws AnalysisException {
    String name = Spark.CATALOG + ".db.created_as_select";
    for (String verb : List.of("CREATE", "REPLACE")) {
      int rows = verb.equals("CREATE") ? 100 : 40;
      Statement.sql(
              "%s TABLE %s USING iceberg PARTITIONED BY (bucket(3, id)) AS %s"
                  .formatted(verb, name, numbers(0, rows)))
          .with(Settings.STRICT, true)
          .run();

      Table table = Spark3Util.loadIcebergTable(Spark.session(), name);
      assertThat(table.currentSnapshot().summary())
          .containsEntry(NativeProof.SUMMARY_KEY, NativeProof.VERSION);
      assertThat(table.currentSnapshot().addedDataFiles(table.io()))
          .hasSize(3)
          .allSatisfy(NativeProof::assertNative);
      assertThat(Statement.sql("SELECT * FROM " + name).runStock().rows())
          .containsExactlyInAnyOrderElementsOf(Numbers.expected(rows, id -> true));
    }
  }

  @Test
  void appendThatEvolvesTheSchema() {
    TwinTables twins =
        TwinTables.of(Numbers.table().property("write.spark.accept-any-schema", true));
    String narrowTypes = "SELECT id, 'x' data, tinyint(-id) t, smallint(id * 300) s FROM range(50)";

    twins.write(table -> Commands.append(table, narrowTypes, Map.of("merge-schema", "true")));
    twins.write(table -> Commands.append(table, "SELECT 'alone' data", Map.of()));
  }

  @ParameterizedTest
  @EnumSource
  void aNullInARequiredColumnFails(Feed feed) {
    TestTable source = Numbers.table().create();
    source.append(List.of(row(1L, "one"), row(2L, null)));
    TestTable table = TestTable.of("id bigint, data string not null").create();

    Failure failure = table.query(feed.insertFrom(source)).failure();

    assertThat(failure.messages()).containsIgnoringCase("null").doesNotContain(Settings.STRICT);
    assertThat(table.iceberg().snapshots()).isEmpty();
    Commit.assertNothingHeld(table);
  }

  @Test
  void streamingAppendAndRestart() {
    Path input = Scratch.newPath("");
    TwinTables twins = TwinTables.of(Numbers.table().partitionedBy(by -> by.bucket("id", 2)));
    Spark.session().sql(numbers(0, 100)).repartition(2).write().parquet(input.toString());

    Commits first = twins.write(table -> stream(input, table));
    Spark.session().sql(numbers(100, 130)).write().mode("append").parquet(input.toString());
    Commits second = twins.write(table -> stream(input, table));

    assertThat(first.serac().snapshots()).hasSize(2);
    assertThat(second.serac().snapshot().summary())
        .containsEntry("spark.sql.streaming.epochId", "2")
        .containsEntry("total-records", "130");
  }

  @Test
  void aCachedTableIsRefreshed() {
    TestTable table = Numbers.table().create();
    table.append(Numbers.rows(0, 10));
    table.sql("CACHE TABLE {t}");
    try {
      Commit.natively(table, table.query("INSERT INTO {t} " + numbers(10, 20)));
      table.query("DELETE FROM {t} WHERE id % 2 = 1").with(Settings.STRICT, true).run();

      assertThat(table.query("SELECT * FROM {t}").run().rows())
          .containsExactlyInAnyOrderElementsOf(Numbers.expected(20, id -> id % 2 == 0));
    } finally {
      table.sql("UNCACHE TABLE {t}");
    }
  }

  private static DataFrameWriterV2<Row> rowsTo(TestTable table, int from, int until) {
    return Spark.session().sql(numbers(from, until)).writeTo(table.name());
  }

  /** Appends the files of a folder that the table does not have yet, one to a micro-batch. */
  private static Statement stream(Path input, TestTable table) {
    return Commands.of(
        "streaming append",
        () ->
            Spark.session()
                .readStream()
                .schema("id bigint, data string")
                .option("maxFilesPerTrigger", 1)
                .parquet(input.toString())
                .writeStream()
                .format("iceberg")
                .option("checkpointLocation", table.iceberg().location() + "/checkpoint")
                .trigger(Trigger.AvailableNow())
                .toTable(table.name())
                .awaitTermination());
  }
}
