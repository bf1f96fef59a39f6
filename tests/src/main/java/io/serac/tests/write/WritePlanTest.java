package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.EncryptingCatalog;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commands;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.NativeProof;
import io.serac.tests.write.support.TwinTables;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.Snapshot;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** EXPLAIN tells which writer runs, and what Serac cannot honour is left to stock with a reason. */
class WritePlanTest {
  private static final String INSERT = "INSERT INTO {t} " + TwinTables.numbers(100, 200);
  private static final String UPDATE = "UPDATE {t} SET data = 'x' WHERE id = 3";

  private static void assertFallsBack(TwinTables twins, String command, String reason) {
    TestTable table = twins.serac();
    assertThat(Commands.writeNode(table, command))
        .containsPattern("\\[NotAccelerated: .*(?i)(" + reason + ")")
        .doesNotContain("[Serac]");
    assertFallsBack(twins, twin -> twin.query(command), reason);
  }

  private static void assertFallsBack(
      TwinTables twins, Function<TestTable, Statement> command, String reason) {
    TestTable table = twins.serac();
    Snapshot before = table.iceberg().currentSnapshot();
    assertThat(command.apply(table).failure().messages())
        .contains(Settings.STRICT)
        .containsPattern("(?i)" + reason);
    assertThat(table.iceberg().currentSnapshot()).isEqualTo(before);

    Commit commit = twins.runLeniently(command).serac();

    NativeProof.assertAllStock(commit);
    assertThat(commit.dataFiles()).isNotEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "merge-on-read; AppendData; INSERT INTO {t} VALUES (1, 'a')",
        "merge-on-read; OverwriteByExpression; INSERT OVERWRITE {t} VALUES (1, 'a')",
        "merge-on-read; WriteDelta; DELETE FROM {t} WHERE id = 3",
        "merge-on-read; WriteDelta; " + UPDATE,
        "copy-on-write; ReplaceData; DELETE FROM {t} WHERE id = 3",
        "copy-on-write; ReplaceData; " + UPDATE
      })
  void sparksOwnNodeIsMarked(String mode, String node, String command) {
    TestTable table = Numbers.table().rowLevelMode(mode).create();
    table.append(Numbers.rows(0, 10));

    assertThat(Commands.writeNode(table, command)).startsWith(node).contains("[Serac]");
    assertThat(
            Spark.with(Map.of(Settings.ENABLED, "false"), () -> Commands.explain(table, command)))
        .contains(node)
        .doesNotContain("Serac", "NotAccelerated");
    assertThat(table.iceberg().snapshots()).hasSize(1);
  }

  @Test
  void switchedOff() {
    TestTable table = Numbers.table().create();

    Commit commit = Commit.onStock(table, table.query(INSERT).with(Settings.STRICT, true));

    NativeProof.assertAllStock(commit);
    assertThat(commit.parquet().footer().getCreated_by()).startsWith("parquet-mr");
  }

  @Test
  void otherSinksAreNoFallbacks() {
    Dataset<Row> rows = Spark.session().sql(TwinTables.numbers(0, 10));
    Path folder = Scratch.newPath("");

    Commands.of("noop", () -> rows.write().format("noop").mode("append").save())
        .with(Settings.STRICT, true)
        .run();
    Commands.of("parquet", () -> rows.write().parquet(folder.toString()))
        .with(Settings.STRICT, true)
        .run();

    assertThat(Spark.session().read().parquet(folder.toString()).count()).isEqualTo(10);
  }

  @ParameterizedTest
  @CsvSource({
    "write.format.default, orc, orc",
    "write.format.default, avro, avro",
    "write.parquet.shred-variants, true, shred",
    "write.parquet.bloom-filter-adaptive-enabled, true, bloom-filter-adaptive",
    "write.parquet.row-group-size-track-uncompressed, true, track-uncompressed",
    "write.parquet.not-invented-yet, 1, write.parquet.not-invented-yet",
    "parquet.compression.codec.zstd.workers, 1, parquet.compression.codec.zstd.workers"
  })
  void propertiesThatOnlyStockHonours(String property, String value, String reason) {
    assertFallsBack(TwinTables.of(Numbers.table().property(property, value)), INSERT, reason);
  }

  @Test
  void thoseSamePropertiesAtTheirDefaults() {
    TableBuilder table =
        Numbers.table()
            .property("write.format.default", "parquet")
            .property("write.parquet.page-version", "v1")
            .property("write.parquet.shred-variants", false)
            .property("write.parquet.bloom-filter-adaptive-enabled", false)
            .property("write.parquet.row-group-size-track-uncompressed", false);

    TwinTables.of(table).write(INSERT);
  }

  @ParameterizedTest
  @CsvSource({"write-format, orc", "write-format, avro"})
  void optionsThatOnlyStockHonours(String option, String value) {
    assertFallsBack(
        TwinTables.of(Numbers.table()),
        table -> Commands.append(table, TwinTables.numbers(0, 10), Map.of(option, value)),
        value);
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void rowLevelCommandsFallBackToo(String mode) {
    TableBuilder table =
        Numbers.table().rowLevelMode(mode).property("write.parquet.not-invented-yet", 1);

    assertFallsBack(
        TwinTables.ofNumbers(table, 1, 10).comparedBy("SELECT *, _row_id FROM {t}"),
        UPDATE,
        "not-invented-yet");
  }

  @Test
  void encryptedTable() {
    TwinTables twins =
        TwinTables.of(() -> EncryptingCatalog.encrypt(Numbers.table().version(2).create()));

    assertFallsBack(twins, INSERT, "encrypt");

    assertThat(twins.serac().dataFiles()).allMatch(file -> file.keyMetadata() != null);
  }
}
