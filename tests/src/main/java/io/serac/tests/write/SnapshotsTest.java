package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commands;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.NativeProof;
import io.serac.tests.write.support.TwinTables;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.spark.CommitMetadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Iceberg still commits, so branches, staging and summaries are as they are on stock. */
class SnapshotsTest {
  private static final String INSERT = "INSERT INTO {t} " + TwinTables.numbers(200, 210);
  private static final String DELETE = "DELETE FROM {t} WHERE id % 10 = 1";
  private static final String UPDATE = "UPDATE {t} SET data = 'x' WHERE id % 10 = 2";
  private static final String MERGE =
      """
      MERGE INTO {t} t USING (SELECT id, 'merged' data FROM range(190, 230)) s ON t.id = s.id
      WHEN MATCHED AND s.id % 2 = 0 THEN DELETE
      WHEN MATCHED THEN UPDATE SET *
      WHEN NOT MATCHED THEN INSERT *
      """;

  private static TwinTables fixture(String mode) {
    return TwinTables.ofNumbers(
        Numbers.table()
            .rowLevelMode(mode)
            .oneTask()
            .property(TableProperties.WRITE_AUDIT_PUBLISH_ENABLED, true),
        2,
        100);
  }

  /** The operation and summary, less what depends on the writer: sizes, and Serac's own entry. */
  private static Map<String, String> summary(Commit commit) {
    Map<String, String> summary = new TreeMap<>(commit.snapshot().summary());
    summary.put("operation", commit.snapshot().operation());
    summary.remove(NativeProof.SUMMARY_KEY);
    summary.replaceAll((key, value) -> key.endsWith("-size") ? "any" : value);
    return summary;
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void summaries(String mode) {
    TwinTables twins = fixture(mode).with(Commands.SHUFFLE_PARTITIONS, 1);

    for (String command :
        List.of(
            INSERT,
            DELETE,
            UPDATE,
            MERGE,
            Commands.compaction(),
            INSERT.replace("INTO", "OVERWRITE"))) {
      twins.write(command).assertSame(SnapshotsTest::summary);
    }
  }

  @Test
  void propertiesFromTheUser() {
    TwinTables twins = fixture("merge-on-read");

    Commits option =
        twins.write(
            table ->
                Commands.append(
                    table, TwinTables.numbers(0, 5), Map.of("snapshot-property.job", "nightly")));
    Commits wrapped =
        CommitMetadata.withCommitProperties(
            Map.of("ticket", "17"), () -> twins.write(DELETE), RuntimeException.class);

    assertThat(option.serac().snapshot().summary()).containsEntry("job", "nightly");
    assertThat(wrapped.serac().snapshot().summary()).containsEntry("ticket", "17");
    assertThat(twins.write(UPDATE).serac().snapshot().summary())
        .doesNotContainKeys("job", "ticket");
  }

  @Test
  void theVersionStaysOutOfLaterCommits() {
    TestTable table = Numbers.table().create();
    Commit.natively(table, table.query(INSERT));

    NativeProof.assertAllStock(Commit.onStock(table, table.query(INSERT)));
  }

  @ParameterizedTest
  @CsvSource({"copy-on-write, false", "merge-on-read, false", "merge-on-read, true"})
  void branches(String mode, boolean bySession) {
    TwinTables twins =
        fixture(mode)
            .prepare("DELETE FROM {t} WHERE id = 5")
            .prepare("ALTER TABLE {t} CREATE BRANCH audit")
            .prepare("DELETE FROM {t} WHERE id = 6")
            .comparedBy("SELECT * FROM {t} VERSION AS OF 'audit'");
    long main = twins.serac().snapshotId();
    if (bySession) {
      twins.with("spark.wap.branch", "audit");
    }

    for (String command : List.of(INSERT, DELETE, MERGE)) {
      Commit commit =
          twins.write(bySession ? command : command.replace("{t}", "{t}.branch_audit")).serac();

      assertThat(commit.table().snapshot("audit")).isEqualTo(commit.snapshot());
    }
    assertThat(twins.serac().snapshotId()).isEqualTo(main);
  }

  @Test
  void stagedAndThenPublished() {
    TwinTables twins = fixture("merge-on-read");
    long main = twins.serac().snapshotId();

    Commits delete = twins.with("spark.wap.id", "first").write(DELETE);
    Commits insert = twins.with("spark.wap.id", "second").write(INSERT);

    delete.assertSame(SnapshotsTest::summary);
    assertThat(insert.serac().snapshot().summary()).containsEntry("wap.id", "second");
    assertThat(twins.serac().snapshotId()).isEqualTo(main);
    twins.each(table -> table.sql(table.call("publish_changes", "wap_id => 'second'")));
    assertThat(twins.serac().query("SELECT * FROM {t}").runStock().rows())
        .containsExactlyInAnyOrderElementsOf(Numbers.expected(210, id -> true));
  }
}
