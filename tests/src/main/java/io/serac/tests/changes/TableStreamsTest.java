package io.serac.tests.changes;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.TestTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** Ordinary streams from Iceberg and Delta tables. */
class TableStreamsTest {
  private static StreamRun run(boolean onSerac, Supplier<Dataset<Row>> stream, Path checkpoint) {
    return Spark.with(
        Map.of(Settings.ENABLED, String.valueOf(onSerac), Settings.STRICT, "all"),
        () -> StreamRun.of(stream.get(), checkpoint));
  }

  /**
   * Runs two streams through three changes, with Serac on in one whenever it is off in the other.
   */
  private static void assertSeracCanBeSwitched(Supplier<Dataset<Row>> stream, IntConsumer change) {
    List<Path> checkpoints =
        new ArrayList<>(List.of(Scratch.newPath("-checkpoint"), Scratch.newPath("-checkpoint")));
    for (int round = 0; round < 3; round++) {
      change.accept(round);
      StreamRun serac = run(true, stream, checkpoints.get(0));
      StreamRun stock = run(false, stream, checkpoints.get(1));
      assertThat(serac.batches()).isNotEmpty().isEqualTo(stock.batches());
      assertThat(serac.inputRows()).isEqualTo(stock.inputRows());
      assertThat(serac.total(Metrics.SPLITS)).isPositive();
      assertThat(stock.total(Metrics.SPLITS)).isZero();
      Collections.reverse(checkpoints);
    }
  }

  @Test
  void iceberg() {
    TestTable table = TestTable.of("id bigint, items array<string>").create();
    assertSeracCanBeSwitched(
        () ->
            Spark.session()
                .readStream()
                .table(table.name())
                .where("id % 3 = 0 AND id > 4")
                .selectExpr("id", "array_max(items)"),
        round ->
            table.sql(
                "INSERT INTO {t} SELECT id, array(null, string(id)) FROM range("
                    + (round * 10 + 10)
                    + ")"));
  }

  @Test
  void deltaCountsDeletedAndFilteredRowsAsStockDoes() {
    DeltaTable table = DeltaTable.ofNumbers(20).sql("DELETE FROM {t} WHERE id < 5");
    assertSeracCanBeSwitched(
        () ->
            Spark.session()
                .readStream()
                .format("delta")
                .load(table.folder().toString())
                .where("id > 7"),
        round -> table.sql("INSERT INTO {t} " + DeltaTable.numbers(0, 10 + round)));
  }

  @Test
  void aFileThatIsNotParquetAndTheSwitchLeaveTheReadToStock() {
    TestTable table =
        Numbers.table()
            .property("write.format.default", "orc")
            .create()
            .sql("INSERT INTO {t} VALUES (1, 'a')");
    Function<Map<String, String>, StreamRun> run =
        settings ->
            Spark.with(
                settings,
                () ->
                    StreamRun.of(
                        Spark.session().readStream().table(table.name()),
                        Scratch.newPath("-checkpoint")));

    StreamRun strict = run.apply(Map.of(Settings.STRICT, "true"));
    assertThat(strict.batches()).containsExactly(List.of("[1,a]"));
    assertThat(strict.total(Metrics.STOCK_SPLITS)).isOne();
    StreamRun off = run.apply(Map.of("spark.serac.stream.enabled", "false"));
    assertThat(off.batches()).isEqualTo(strict.batches());
    assertThat(off.nodes().toString())
        .contains("NotAccelerated: spark.serac.stream.enabled is false");
  }

  @Test
  void aSinkShowsSeracsMetrics() {
    TestTable source = Numbers.table().create();
    source.append(Numbers.rows(0, 7));
    TestTable sink = Numbers.table().create();
    StreamRun run =
        StreamRun.of(
            Spark.session()
                .readStream()
                .table(source.name())
                .writeStream()
                .format("iceberg")
                .option("path", sink.name()),
            Scratch.newPath("-checkpoint"),
            List.of());
    assertThat(run.total("seracRowsWritten")).isEqualTo(7);
    sink.query("SELECT * FROM {t}").assertRows(Numbers.expected(7, id -> true));
  }
}
