package io.serac.tests.delta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.delta.tables.DeltaColumnBuilder;
import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.DeltaTwins;
import io.serac.tests.support.Io;
import io.serac.tests.support.Leaks;
import io.serac.tests.support.Python;
import io.serac.tests.support.Run;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each of Delta's commands writes natively what it writes on stock. */
class DeltaWritesTest {
  private static final String COLUMNS = "id bigint, data string, part string";
  private static final String COLUMNAR_ROWS = "seracColumnarRows";
  private static final String MERGE =
      """
      MERGE INTO {t} t USING (SELECT id * 7 id, 'merged' data, 'p1' part FROM range(0, 200, 1, 1)) s ON t.id = s.id
      WHEN MATCHED AND t.id % 2 = 0 THEN DELETE
      WHEN MATCHED THEN UPDATE SET data = s.data
      WHEN NOT MATCHED THEN INSERT *
      """;

  private static String rows(int from, int until) {
    return "SELECT id, concat('row ', id) data, concat('p', id %% 3) part FROM range(%d, %d, 1, 2)"
        .formatted(from, until);
  }

  private static String inParquet(String query) {
    Path folder = Scratch.newPath("");
    Spark.session().sql(query).write().parquet(folder.toString());
    return "SELECT * FROM parquet.`" + folder + "`";
  }

  @Test
  void loadsAndCompactionsStayInBatches() {
    DeltaTwins twins = DeltaTwins.create(COLUMNS, "PARTITIONED BY (part)", DeltaTable.VECTORS);

    Run load = twins.write("INSERT INTO {t} " + inParquet(rows(0, 900)));
    twins.change("DELETE FROM {t} WHERE id % 10 = 1");
    Run purge = twins.write("REORG TABLE {t} APPLY (PURGE)");
    twins.write("INSERT INTO {t} " + rows(900, 1200));
    Run compaction = twins.write("OPTIMIZE {t}");

    assertThat(Stream.of(load, purge, compaction).map(run -> run.total(COLUMNAR_ROWS)))
        .containsExactly(900L, 810L, 1110L);
    twins.assertSame("SELECT * FROM {t}");
  }

  @ParameterizedTest
  @CsvSource({"true, ''", "false, PARTITIONED BY (part)"})
  void rowLevelCommandsKeepTheChangeFeedAndRowIds(boolean vectors, String partitioning) {
    DeltaTwins twins =
        DeltaTwins.of(
            DeltaTwins.create(
                    COLUMNS,
                    partitioning,
                    "'delta.enableDeletionVectors' = " + vectors,
                    "'delta.enableChangeDataFeed' = true",
                    "'delta.enableRowTracking' = true",
                    "'delta.columnMapping.mode' = 'id'")
                .stock()
                .sql("INSERT INTO {t} " + rows(0, 900)));

    twins.change("DELETE FROM {t} WHERE id % 10 = 1");
    twins.write("UPDATE {t} SET data = 'updated' WHERE id % 11 = 3");
    twins.write(MERGE);

    twins.assertSame(
        "SELECT *, if(id < 900, _metadata.row_id, 0), _metadata.row_commit_version FROM {t}");
    twins.assertSame(
        "SELECT id, data, part, _change_type, _commit_version FROM table_changes('{t}', 2)");
  }

  @Test
  void overwritesAndTheDataFrameWriter() {
    DeltaTwins twins =
        DeltaTwins.of(DeltaTable.empty().sql("CREATE TABLE {t} (id bigint) USING delta"));

    twins.write("CREATE OR REPLACE TABLE {t} USING delta PARTITIONED BY (part) AS " + rows(0, 90));
    twins.write("INSERT OVERWRITE {t} " + rows(90, 180));
    twins.write("INSERT INTO {t} REPLACE WHERE id >= 170 " + rows(170, 200));
    twins.write(
        save(
            rows(200, 300) + " WHERE id % 3 = 0",
            Map.of("partitionOverwriteMode", "dynamic", "compression", "zstd"),
            SaveMode.Overwrite));
    twins.write(
        save(
            "SELECT *, 1.5 added FROM (" + rows(300, 400) + ")",
            Map.of("mergeSchema", "true", "maxRecordsPerFile", "7"),
            SaveMode.Append));
    twins.fail("INSERT INTO {t} REPLACE WHERE id > 5 SELECT 1, 'outside', 'p1', 0.5");

    twins.assertSame("SELECT * FROM {t}");
    twins.assertSame("SELECT * FROM {t} VERSION AS OF 2");
  }

  private static Function<DeltaTable, Statement> save(
      String query, Map<String, String> options, SaveMode mode) {
    return table ->
        Statement.of(
            "a save with " + options,
            () -> {
              Spark.session()
                  .sql(query)
                  .write()
                  .format("delta")
                  .options(options)
                  .mode(mode)
                  .save(table.folder().toString());
              return Spark.session().emptyDataFrame();
            });
  }

  @Test
  void aWriteOfACachedQueryReadsTheCache() {
    Path folder = Scratch.newPath("");
    String query = "SELECT /*+ COALESCE(1) */ id, q FROM parquet.`" + folder + "`";
    Spark.session().range(1).write().parquet(folder + "/q=1");
    Dataset<Row> stale = Spark.session().sql(query).cache();
    try {
      assertThat(stale.count()).isOne();
      Spark.session().range(1).write().parquet(folder + "/q=2");

      Run run =
          DeltaTwins.create("id bigint, q int", "").write(save(query, Map.of(), SaveMode.Append));

      assertThat(run.total("seracRowsWritten")).isOne();
    } finally {
      stale.unpersist();
    }
  }

  @ParameterizedTest
  @CsvSource({"0, ''", "20, ''", "5, PARTITIONED BY (part)"})
  void anErrorInTheQueryIsWrappedAsOnStock(int failingRow, String partitioning) {
    DeltaTwins.create(COLUMNS, partitioning)
        .fail(
            "INSERT INTO {t} SELECT id, if(id = %d, raise_error('no'), data), part FROM (%s)"
                .formatted(failingRow, rows(0, 40)));
  }

  @Test
  void aViolatedConstraintGivesDeltasErrorAndLeavesNoFile() {
    DeltaTwins twins =
        DeltaTwins.of(
            DeltaTwins.create(
                    "id bigint NOT NULL, data varchar(9), part string NOT NULL",
                    "PARTITIONED BY (part)")
                .stock()
                .sql("ALTER TABLE {t} ADD CONSTRAINT small CHECK (id < 1000)"));

    for (String source :
        List.of(
            "SELECT 1000L a, 'a' b, 'p' c",
            "SELECT 1L a, 'a' b, '' c",
            "SELECT 1L a, 'far too long' b, 'p' c")) {
      twins.fail("INSERT INTO {t} " + inParquet(source));
    }
    assertThat(twins.serac().files(".parquet")).isEmpty();
    twins.write("INSERT INTO {t} " + rows(0, 10));
    assertThat(twins.fail("UPDATE {t} SET id = id * 1000 WHERE id = 4"))
        .hasMessageContaining("small")
        .hasMessageContaining("4000");
  }

  @Test
  void generatedDefaultAndIdentityColumns() {
    DeltaTable table = DeltaTable.empty();
    var builder =
        io.delta.tables.DeltaTable.create(Spark.session()).location(table.folder().toString());
    Function<String, DeltaColumnBuilder> column =
        name -> io.delta.tables.DeltaTable.columnBuilder(Spark.session(), name).dataType("bigint");
    builder
        .addColumn("id", "bigint")
        .addColumn("data", "string")
        .addColumn(column.apply("twice").generatedAlwaysAs("id * 2").build())
        .addColumn(column.apply("serial").generatedAlwaysAsIdentity(100, -3).build())
        .property("delta.feature.allowColumnDefaults", "supported")
        .execute();
    DeltaTwins twins =
        DeltaTwins.of(table.sql("ALTER TABLE {t} ALTER COLUMN data SET DEFAULT 'none'"));

    twins.write("INSERT INTO {t} (id, data) SELECT id, string(id) FROM range(0, 50, 1, 2)");
    twins.write("INSERT INTO {t} (id) VALUES (77)");
    twins.fail("INSERT INTO {t} (id, data, twice) VALUES (1, 'a', 3)");

    twins.assertSame("SELECT * FROM {t}");
  }

  @Test
  void optimizedWritesAutoCompactionAndClustering() {
    DeltaTwins twins =
        DeltaTwins.create(
                COLUMNS, "PARTITIONED BY (part)", "'delta.autoOptimize.autoCompact' = true")
            .with("spark.databricks.delta.optimizeWrite.enabled", true)
            .with("spark.databricks.delta.optimizeWrite.numShuffleBlocks", 4)
            .with("spark.databricks.delta.autoCompact.minNumFiles", 2);
    DeltaTwins clustered = DeltaTwins.create(COLUMNS, "CLUSTER BY (data, id)");

    twins.write("INSERT INTO {t} " + rows(0, 300));
    assertThat(twins.write("INSERT INTO {t} " + rows(300, 600)).total("seracRowsWritten"))
        .isEqualTo(300 + 600);
    twins.write("OPTIMIZE {t} ZORDER BY (data, id)");
    clustered.write("INSERT INTO {t} " + rows(0, 300));
    clustered.write("OPTIMIZE {t}");

    twins.assertSame("SELECT * FROM {t}");
    clustered.assertSame("SELECT * FROM {t}");
  }

  @Test
  void aRestartedStreamWritesEachBatchOnce() throws IOException {
    Path source = Scratch.newPath("");
    Spark.session().sql(rows(0, 90)).coalesce(1).write().parquet(source.toString());
    DeltaTwins twins = DeltaTwins.create(COLUMNS, "PARTITIONED BY (part)");
    Function<DeltaTable, Statement> stream =
        table -> Statement.of("a stream", () -> stream(source, table));

    twins.write(stream);
    // The stream stopped after Delta's commit, and before its own.
    for (DeltaTable table : List.of(twins.stock(), twins.serac())) {
      FileUtils.cleanDirectory(table.folder().resolve("_checkpoint/commits").toFile());
    }
    Spark.session()
        .sql(rows(90, 120))
        .coalesce(1)
        .write()
        .mode(SaveMode.Append)
        .parquet(source.toString());

    assertThat(twins.write(stream).total("seracRowsWritten")).isEqualTo(30);
    twins
        .serac()
        .query("SELECT count(id), count(DISTINCT id) FROM {t}")
        .assertSameAs(Statement.sql("SELECT 120L, 120L"));
  }

  private static Dataset<Row> stream(Path source, DeltaTable table) {
    StreamingQuery query =
        Io.unchecked(
            () ->
                Spark.session()
                    .readStream()
                    .schema(COLUMNS)
                    .parquet(source.toString())
                    .writeStream()
                    .format("delta")
                    .option("checkpointLocation", table.folder().resolve("_checkpoint").toString())
                    .trigger(Trigger.AvailableNow())
                    .start(table.folder().toString()));
    assertThatCode(query::awaitTermination).doesNotThrowAnyException();
    assertThat(query.lastProgress().numInputRows()).isPositive();
    return Spark.session().emptyDataFrame();
  }

  @Test
  void partitionValuesOfEachType() {
    DeltaTwins twins =
        DeltaTwins.create(
                "id int, s string, b boolean, y tinyint, f double, d decimal(20,2), day date, at"
                    + " timestamp, local timestamp_ntz",
                "PARTITIONED BY (s, b, y, f, d, day, at, local)")
            .with(Settings.TIME_ZONE, "Asia/Kathmandu");

    twins.write(
        """
        INSERT INTO {t} SELECT /*+ COALESCE(1) */ * FROM VALUES
          (1, 'a/b=c %20#', true, -128, 1e20, -0.05, DATE '1969-12-31', TIMESTAMP '2020-01-01 01:02:03.000004', TIMESTAMP_NTZ '1950-01-01 00:00:00'),
          (2, '', false, 7, double('NaN'), 123456789012345678.90, DATE '9999-12-31', TIMESTAMP '1960-06-01 00:00:00', TIMESTAMP_NTZ '2020-01-01 23:59:59.5'),
          (3, null, null, null, null, null, null, null, null),
          (4, '', null, null, null, null, null, null, null)
        """);

    twins.assertSame("SELECT * FROM {t}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"DATE '1582-10-14', null", "null, array(TIMESTAMP '1899-12-31 23:59:59')"})
  void ancientValuesAreRefusedWhereSparkRefusesThem(String values) {
    DeltaTwins twins =
        DeltaTwins.create("day date, times array<timestamp>", "")
            .with("spark.sql.parquet.datetimeRebaseModeInWrite", "EXCEPTION")
            .with("spark.sql.parquet.int96RebaseModeInWrite", "EXCEPTION");

    twins.fail("INSERT INTO {t} SELECT " + values);
    twins.write("INSERT INTO {t} SELECT DATE '1582-10-15', array(TIMESTAMP '1900-01-01 00:00:00')");
  }

  @ParameterizedTest
  @CsvSource({
    "spark.serac.deltaWrite.enabled, false, deltaWrite.enabled is false",
    "spark.sql.parquet.writeLegacyFormat, true, writeLegacyFormat=true",
    "parquet.bloom.filter.enabled, true, parquet.bloom.filter.enabled=true"
  })
  void aWriteThatStaysOnStockIsReported(String setting, String value, String reason) {
    DeltaTwins twins = DeltaTwins.create(COLUMNS, "");
    Statement insert = twins.serac().query("INSERT INTO {t} " + rows(0, 10)).with(setting, value);

    assertThat(insert.with(Settings.STRICT, true).run().total("seracRowsWritten")).isZero();

    assertThat(twins.fallbacks()).singleElement().asString().contains(reason);
    assertThat(twins.serac().query("SELECT id FROM {t}").runStock().rows()).hasSize(10);
    if (!setting.startsWith("spark.serac")) {
      assertThatThrownBy(insert.with(Settings.STRICT, "all")::run).hasMessageContaining(reason);
    }
  }

  @Test
  void aFailedTaskCommitsNothingAndDeletesItsFiles() {
    DeltaTwins twins =
        DeltaTwins.create("id bigint", "")
            .with("spark.sql.files.maxRecordsPerFile", 1000)
            .with(Settings.MAX_MEMORY, "2m");

    twins.fail(
        "INSERT INTO {t} SELECT if(id < 200000, id, raise_error('late')) FROM range(0, 200001, 1,"
            + " 1)");

    assertThat(twins.serac().files(".parquet")).isEmpty();
    Leaks.assertNone(twins.serac().folder());
  }

  @Test
  void afterPurgeAndVacuumADeletedValueIsInNoFile() {
    DeltaTable table = DeltaTwins.create(COLUMNS, "", DeltaTable.VECTORS).serac();
    for (String command :
        List.of(
            "INSERT INTO {t} " + rows(0, 100),
            "DELETE FROM {t} WHERE id = 42",
            "RESTORE {t} VERSION AS OF 1",
            "DELETE FROM {t} WHERE id = 43",
            "REORG TABLE {t} APPLY (PURGE)",
            "VACUUM {t} RETAIN 0 HOURS")) {
      table
          .query(command)
          .with("spark.sql.parquet.compression.codec", "uncompressed")
          .with("spark.databricks.delta.retentionDurationCheck.enabled", false)
          .run();
    }

    String bytes =
        table.files(".parquet").stream()
            .map(file -> Io.unchecked(() -> Files.readString(file, StandardCharsets.ISO_8859_1)))
            .collect(Collectors.joining());
    assertThat(bytes).contains("Serac version", "row 42").doesNotContain("row 43");
  }

  @Test
  void deltaRsReadsTheSameRows() {
    String columns =
        "id bigint, y tinyint, d decimal(30,4), at timestamp, l array<struct<a: int>>, m"
            + " map<string, double>, part string";
    DeltaTwins twins = DeltaTwins.create(columns, "PARTITIONED BY (part)", DeltaTable.VECTORS);
    twins.write(
        """
        INSERT INTO {t} SELECT id, id % 100, id / 7, timestamp_micros(hash(id) * 99999L), if(id % 3 = 0, null, array(named_struct('a', int(id)))),
          map(string(id), id / 3), string(id % 2) FROM range(0, 2000, 1, 2)
        """);
    twins.write("UPDATE {t} SET y = -1 WHERE id % 7 = 0");
    List<String> conditions = List.of("id >= 0", "id > 1500 AND y < 0");
    Path copies = Scratch.newPath("");

    Python.run(
        "copy_rows.py",
        Stream.concat(
                Stream.of("deltalake", twins.serac().folder().toString(), copies.toString()),
                conditions.stream())
            .toList());

    for (int i = 0; i < conditions.size(); i++) {
      String copy = copies.resolve(i + ".parquet").toString();
      assertThat(
              Statement.of(copy, () -> Spark.session().read().schema(columns).parquet(copy))
                  .runStock()
                  .rows())
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(
              twins
                  .stock()
                  .query("SELECT * FROM {t} WHERE " + conditions.get(i))
                  .runStock()
                  .rows());
    }
  }
}
