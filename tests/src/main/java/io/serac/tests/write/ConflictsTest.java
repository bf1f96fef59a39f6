package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commands;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.FaultyCatalog;
import io.serac.tests.write.support.NativeProof;
import io.serac.tests.write.support.TwinTables;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.ValidationException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A command conflicts with a rival, which commits just before it, exactly when stock's does. */
class ConflictsTest {
  /** All but the compactions meet the first of two files, which holds the ids below 100. */
  enum Command {
    DELETE("DELETE FROM {t} WHERE id = 10"),
    UPDATE("UPDATE {t} SET data = 'updated' WHERE id = 20"),
    MERGE(
        "MERGE INTO {t} t USING (SELECT id, 'merged' data FROM range(30, 31)) s ON t.id = s.id WHEN"
            + " MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"),
    COMPACT(Commands.compaction()),
    INSERT_MATCHING("INSERT INTO {t} SELECT id, 'rival' FROM range(10, 40, 10, 1)"),
    INSERT_ELSEWHERE("INSERT INTO {t} VALUES (500, 'rival')"),
    DELETE_IN_SAME_FILE("DELETE FROM {t} WHERE id = 50"),
    DELETE_IN_OTHER_FILE("DELETE FROM {t} WHERE id = 150");

    private final String sql;

    Command(String sql) {
      this.sql = sql;
    }

    /** A procedure must be called in the catalog of its table. */
    String on(TestTable table) {
      String catalog = table.name().substring(0, table.name().indexOf('.'));
      return sql.replace("CALL " + Spark.CATALOG, "CALL " + catalog).replace("{t}", table.name());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "merge-on-read, serializable, DELETE, INSERT_MATCHING, true",
    "merge-on-read, serializable, DELETE, INSERT_ELSEWHERE, false",
    "merge-on-read, serializable, DELETE, DELETE_IN_OTHER_FILE, false",
    "merge-on-read, serializable, UPDATE, INSERT_MATCHING, true",
    "merge-on-read, serializable, MERGE, INSERT_MATCHING, true",
    "merge-on-read, serializable, MERGE, INSERT_ELSEWHERE, true",
    "merge-on-read, snapshot, DELETE, INSERT_MATCHING, false",
    "merge-on-read, snapshot, DELETE, DELETE_IN_SAME_FILE, true",
    "merge-on-read, snapshot, DELETE, COMPACT, true",
    "merge-on-read, snapshot, UPDATE, DELETE_IN_SAME_FILE, true",
    "merge-on-read, snapshot, MERGE, INSERT_MATCHING, false",
    "merge-on-read, snapshot, COMPACT, DELETE, true",
    "merge-on-read, snapshot, COMPACT, INSERT_MATCHING, false",
    "merge-on-read, serializable, INSERT_MATCHING, DELETE, false",
    "copy-on-write, serializable, DELETE, INSERT_MATCHING, true",
    "copy-on-write, serializable, UPDATE, INSERT_ELSEWHERE, false",
    "copy-on-write, serializable, MERGE, INSERT_ELSEWHERE, true",
    "copy-on-write, snapshot, MERGE, DELETE_IN_SAME_FILE, true",
    "copy-on-write, snapshot, MERGE, INSERT_MATCHING, false",
    "copy-on-write, snapshot, UPDATE, DELETE_IN_SAME_FILE, true",
    "copy-on-write, snapshot, DELETE, DELETE_IN_OTHER_FILE, false"
  })
  void race(String mode, String isolation, Command command, Command rival, boolean conflicts) {
    TableBuilder table =
        Numbers.table()
            .rowLevelMode(mode)
            .oneTask()
            .property(TableProperties.DELETE_ISOLATION_LEVEL, isolation)
            .property(TableProperties.UPDATE_ISOLATION_LEVEL, isolation)
            .property(TableProperties.MERGE_ISOLATION_LEVEL, isolation)
            .property(TableProperties.COMMIT_MIN_RETRY_WAIT_MS, 1);
    TwinTables twins = TwinTables.ofNumbers(table, 2, 100);

    if (command == Command.MERGE) {
      Statement plan =
          twins.serac().query("EXPLAIN " + command.sql).with(Settings.FILTERED_ROWS, 1);
      assertThat(plan.run().rows().toString()).as("the narrowed scan").contains("might_contain");
    }

    race(twins.stock(), false, command, rival, conflicts);
    Commit commit = race(twins.serac(), true, command, rival, conflicts);

    twins.assertSame("SELECT *, _last_updated_sequence_number FROM {t}");
    NativeProof.assertVersionInSummaries(commit);
    commit.dataFiles().forEach(NativeProof::assertNative);
    assertThat(commit.filesOnDisk())
        .as("files on disk, against those committed")
        .isEqualTo(commit.filesCommitted());
    Commit.assertNothingHeld(twins.serac());
  }

  private static Commit race(
      TestTable table, boolean serac, Command command, Command rival, boolean conflicts) {
    FaultyCatalog.interceptNextCommit(
        table,
        commit -> {
          Spark.session().sql(rival.on(table));
          commit.run();
        });
    Statement statement =
        Statement.sql(command.on(FaultyCatalog.wrap(table)))
            .with(Settings.ENABLED, serac)
            .with(Settings.FILTERED_ROWS, 1)
            .with(Settings.STRICT, true);

    Commit commit =
        conflicts
            ? Commit.failing(table, statement, ValidationException.class.getName())
            : Commit.of(table, statement::run);

    assertThat(commit.snapshots())
        .as("commits with Serac %s", serac ? "on" : "off")
        .hasSize(conflicts ? 1 : 2);
    return commit;
  }
}
