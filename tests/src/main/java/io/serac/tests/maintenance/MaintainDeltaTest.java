package io.serac.tests.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.junit.jupiter.api.Test;

/** {@code maintain} does what pays for a Delta table, and changes no row. */
class MaintainDeltaTest {
  private static final String ALL = "SELECT * FROM {t}";

  /** Six files in each of three partitions, whose values need quoting. */
  private static DeltaTable smallFiles() {
    return DeltaTable.empty()
        .create(
            "PARTITIONED BY (`the part`, day)",
            """
            SELECT id, element_at(array(concat("it's $", '{x}'), null, '%s\\\\'), int(id % 3 + 1)) AS `the part`, DATE'1582-10-10' AS day
            FROM range(0, 180, 1, 6)
            """,
            "'delta.columnMapping.mode' = 'name'");
  }

  private static long versions(DeltaTable table) {
    return Spark.session().sql("DESCRIBE HISTORY " + table.name()).count();
  }

  @Test
  void smallFilesAreJoinedWithinTheConditionAndTheLimit() {
    DeltaTable table = smallFiles();
    List<String> rows = table.query(ALL).runStock().rows();
    long versions = versions(table);

    assertThat(Maintained.call(table.name(), "dry_run => true").steps())
        .containsExactly("compact: planned");
    assertThat(versions(table)).isEqualTo(versions);
    Maintained one = Maintained.call(table.name(), "where => '`the part` IS NULL'");
    Maintained limited = Maintained.call(table.name(), "max_bytes => " + one.bytes(0) * 3 / 2);
    Maintained rest = Maintained.call(table.name());

    assertThat(one.change(0, "data_files")).containsExactly(18L, 13L);
    assertThat(limited.change(0, "data_files")).containsExactly(13L, 8L);
    assertThat(rest.change(0, "data_files")).containsExactly(8L, 3L);
    assertThat(Maintained.call(table.name()).steps()).isEmpty();
    assertThat(versions(table)).isEqualTo(versions + 3);
    table.query(ALL).assertRows(rows);
    assertThat(
            Spark.session()
                .sql("DESCRIBE HISTORY " + table.name())
                .first()
                .<String>getAs("userMetadata"))
        .startsWith("serac.maintain");
    assertThatThrownBy(() -> Maintained.call(table.name(), "where => 'id = 1'"))
        .hasMessageContaining("only partition columns");
    // The log has a column of this name, and the table has none.
    assertThatThrownBy(() -> Maintained.call(table.name(), "where => 'size > 0'"))
        .hasMessageContaining("only partition columns");
  }

  @Test
  void anotherWriterLosesNothing() {
    DeltaTable table = DeltaTable.of("SELECT id FROM range(0, 50, 1, 5)");

    assertThat(maintainBeside(table, "DELETE FROM {t} WHERE id = 7").steps())
        .containsExactly("compact: conflict");
    assertThat(maintainBeside(table, "INSERT INTO {t} VALUES (100)").steps())
        .containsExactly("compact: done");

    table.query("SELECT count(*), sum(id) FROM {t}").assertRows("50, 1318");
  }

  /** Commits {@code rival} on stock after the compaction has chosen its files. */
  private static Maintained maintainBeside(DeltaTable table, String rival) {
    SparkSession other = Spark.session().newSession();
    other.conf().set(Settings.ENABLED, false);
    FutureTask<?> commit = new FutureTask<>(() -> other.sql(rival.replace("{t}", table.name())));
    Rule<LogicalPlan> interrupt =
        new Rule<>() {
          @Override
          public LogicalPlan apply(LogicalPlan plan) {
            if (!commit.isDone() && plan.exists(Plans::isDeltaCommandScan)) {
              // Delta allows a thread one transaction at a time.
              CompletableFuture.runAsync(commit, task -> new Thread(task).start()).join();
            }
            return plan;
          }
        };
    Spark.session().experimental().extraOptimizations_$eq(Scala.list(List.of(interrupt)));
    try {
      Maintained maintained = Maintained.call(table.name());
      assertThat(commit).succeedsWithin(Duration.ZERO);
      return maintained;
    } finally {
      Spark.session().experimental().extraOptimizations_$eq(Scala.list(List.of()));
    }
  }

  @Test
  void manyDeletedRowsArePurgedAndOnlyARetentionVacuums() {
    DeltaTable table =
        DeltaTable.of("SELECT id FROM range(0, 100, 1, 1)").sql("DELETE FROM {t} WHERE id < 10");
    assertThat(Maintained.call(table.name()).steps()).isEmpty();
    table.sql("DELETE FROM {t} WHERE id < 40");

    Maintained purged = Maintained.call(table.name());

    assertThat(purged.steps()).containsExactly("purge deleted rows: done");
    assertThat(purged.change(0, "deleted_rows")).containsExactly(40L, 0L);
    assertThat(table.files(".parquet")).hasSize(2);
    assertThatThrownBy(() -> Maintained.call(table.name(), "retention => '0 hours'"))
        .hasMessageContaining("retention");

    assertThatThrownBy(() -> Maintained.call(table.name(), "retention => '1 hour'"))
        .hasMessageContaining("retention is shorter");
    table.sql(
        "ALTER TABLE {t} SET TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 0"
            + " hours')");
    // The file has only just left the table, however old it is.
    assertThat(Maintained.call(table.name(), "retention => '30 days'").steps()).isEmpty();
    table.files(".parquet").forEach(file -> assertThat(file.toFile().setLastModified(0)).isTrue());
    assertThat(Maintained.call(table.name(), "retention => '30 days'").steps())
        .containsExactly("vacuum: refused");
    assertThat(table.files(".parquet")).hasSize(2);
    assertThat(Maintained.call(table.name(), "retention => '0 hours'").steps())
        .containsExactly("vacuum: done");
    assertThat(table.files(".parquet")).hasSize(1);
    table.query("SELECT count(*), min(id) FROM {t} WHERE id >= 0").assertRows("60, 40");
  }
}
