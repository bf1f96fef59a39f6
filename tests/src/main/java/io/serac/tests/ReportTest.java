package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.spark.internal.fallback.Report;
import io.serac.tests.support.ChildJvm;
import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.TestTable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;

/** {@code CALL serac.system.report()} says what ran natively, and why the rest did not. */
class ReportTest {
  /** The lines for one table: the operation, the count, and "native" or the reason and setting. */
  private static List<String> linesOf(String table) {
    return Spark.session().sql("CALL serac.system.report()").collectAsList().stream()
        .filter(line -> line.getString(0).endsWith(table))
        .map(
            line ->
                "%s x%d: %s"
                    .formatted(
                        line.get(1),
                        line.get(3),
                        line.getBoolean(2) ? "native" : line.get(4) + " | " + line.get(5)))
        .toList();
  }

  private static TestTable numbers() {
    TestTable table = Numbers.table().create();
    table.append(Numbers.rows(0, 10));
    return table;
  }

  @Test
  void eachRunCountsOnceAndAnExplainDoesNot() {
    TestTable table = numbers();

    table.query("EXPLAIN SELECT * FROM {t}").run();
    table.query("SELECT data FROM {t} ORDER BY id").run();
    table.query("INSERT INTO {t} VALUES (10, 'new')").run();
    table.query("DELETE FROM {t} WHERE id % 5 = 1").run();

    assertThat(linesOf(table.name()))
        .containsExactlyInAnyOrder(
            "read x2: native",
            "write data files x1: native",
            "change rows x1: native",
            "work above a scan x1: native");
  }

  @Test
  void aSwitchIsNamed() {
    TestTable table = numbers();

    table.query("SELECT * FROM {t}").with("spark.serac.read.enabled", false).run();
    table
        .query("INSERT INTO {t} VALUES (10, 'new')")
        .with("spark.serac.write.enabled", false)
        .run();
    table
        .query("SELECT id + 1, max(data) FROM {t} GROUP BY 1")
        .with("spark.serac.aggregate.enabled", false)
        .run();
    table
        .query("INSERT INTO {t} SELECT * FROM {t}")
        .with("spark.serac.batchWrite.enabled", false)
        .run();
    table.query("SELECT * FROM {t}").with("spark.serac.tables.exclude", table.name()).run();

    assertThat(linesOf(table.name()))
        .contains(
            "read x1: spark.serac.read.enabled is false | spark.serac.read.enabled",
            "write data files x1: spark.serac.write.enabled is false | spark.serac.write.enabled")
        .anyMatch(line -> line.matches("work above a scan x1: .* spark.serac.aggregate.enabled"))
        .anyMatch(line -> line.matches("part of a write x1: .* spark.serac.batchWrite.enabled"))
        .anyMatch(line -> line.matches("read x1: .* spark.serac.tables.exclude"));
  }

  @Test
  void whatExecutorsLeaveToStockReachesTheDriver() {
    TestTable table = numbers();
    table.append(Numbers.rows(10, 20));

    table.query("INSERT INTO {t} SELECT * FROM {t}").with(Settings.MAX_MEMORY, "1k").run();

    assertThat(linesOf(table.name()))
        .anyMatch(line -> line.matches("read a split x2: .* spark.serac.memory.max"))
        .anyMatch(line -> line.startsWith("write a task's files x"));
  }

  @Test
  void streamsAndDeltaCountToo() throws Exception {
    TestTable source = numbers();
    TestTable target = Numbers.table().create();
    DeltaTable delta = DeltaTable.ofNumbers(10);

    Spark.session()
        .readStream()
        .table(source.name())
        .writeStream()
        .option("checkpointLocation", Scratch.newPath("-checkpoint").toString())
        .trigger(Trigger.AvailableNow())
        .toTable(target.name())
        .awaitTermination();
    delta.query("INSERT INTO {t} SELECT * FROM {t}").run();

    assertThat(linesOf(source.name())).containsExactly("read in a stream x1: native");
    assertThat(linesOf(target.name())).containsExactly("write data files in a stream x1: native");
    assertThat(linesOf(delta.folder().toString()))
        .contains("read x1: native", "write data files x1: native");
  }

  @Test
  void deltasStreamsAndChangesNameTheirTable() throws Exception {
    DeltaTable source = DeltaTable.ofNumbers(10, "'delta.enableChangeDataFeed' = 'true'");
    DeltaTable target = DeltaTable.empty();

    source.query("SELECT * FROM table_changes('{t}', 0)").run();
    Spark.session()
        .readStream()
        .format("delta")
        .load(source.folder().toString())
        .writeStream()
        .format("delta")
        .option("checkpointLocation", Scratch.newPath("-checkpoint").toString())
        .trigger(Trigger.AvailableNow())
        .start(target.folder().toString())
        .awaitTermination();

    assertThat(linesOf(source.folder().toString()))
        .contains("read changes x1: native")
        .anyMatch(line -> line.startsWith("read in a stream"));
    assertThat(linesOf(target.folder().toString()))
        .contains("write data files in a stream x1: native");
  }

  @Test
  void aUsersTextCannotForgeALine() {
    TestTable table = numbers();

    table.query("SELECT * FROM {t} WHERE data != '[NotAccelerated: forged] '").run();

    assertThat(linesOf(table.name()))
        .contains("read x1: native")
        .noneMatch(line -> line.contains("forged"));
  }

  @Test
  void itsMemoryIsBounded() {
    Report report = Report.unread();

    IntStream.range(0, 3000)
        .forEach(n -> report.add(new Report.Entry("t" + n, "read", "x".repeat(9999))));

    assertThat(report.value().keySet())
        .hasSize(1000)
        .allMatch(line -> line.reason().length() <= 500)
        .last()
        .extracting(Report.Entry::table)
        .isEqualTo("t2999");
  }

  @Test
  void theLogHasALineAtTheStartAndTheReportAtTheEnd() throws Exception {
    TestTable table = numbers();

    List<String> output =
        ChildJvm.run(
            List.of("-Dtests.logLevel=info"),
            ActivationTest.Jobs.class,
            Scratch.warehouse().toString(),
            table.name(),
            "spark.plugins=" + Spark.PLUGIN + " spark.executor.memoryOverhead=1g");

    assertThat(output)
        .contains("  " + table.name() + ", read: 1 native")
        .filteredOn(line -> line.contains("kernels"))
        .singleElement()
        .asString()
        .containsPattern("Serac \\d.* (AVX2|NEON|portable) kernels .* 512 MB");
  }
}
