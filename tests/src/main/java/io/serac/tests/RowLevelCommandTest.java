package io.serac.tests;

import static io.serac.tests.support.Rows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Run;
import io.serac.tests.support.TestTable;
import io.serac.tests.support.Twins;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Commands that write what a native scan read leave the same table as on stock. Their conditions
 * match few pages, so a scan that filtered where rows must be carried over would lose most rows.
 */
class RowLevelCommandTest {
  private static final int ROWS = 1200;

  private static TestTable fixture(int version, String mode) {
    TestTable table =
        Numbers.table().version(version).rowLevelMode(mode).rowGroupRows(100).pageRows(20).create();
    for (int from = 0; from < ROWS; from += ROWS / 3) {
      table.deletePositions(table.append(Numbers.rows(from, from + ROWS / 3)), p -> p % 7 == 0);
    }
    table.deleteKeys(List.of("id"), List.of(row(1L), row(501L), row(1001L)));
    return table;
  }

  /** New rows get their ids in the order in which tasks finish, so those are left out. */
  private static String contents(int version) {
    return version < 3
        ? "SELECT * FROM {t}"
        : "SELECT *, if(id < " + ROWS + ", _row_id, null), _last_updated_sequence_number FROM {t}";
  }

  @ParameterizedTest
  @CsvSource({"2, copy-on-write", "2, merge-on-read", "3, copy-on-write", "3, merge-on-read"})
  void deleteUpdateAndMerge(int version, String mode) {
    Twins twins = Twins.of(() -> fixture(version, mode));

    twins.change(table -> table.query("DELETE FROM {t} WHERE id BETWEEN 350 AND 360"));
    twins.change(
        table -> table.query("UPDATE {t} SET data = 'updated' WHERE data = 'row 790' OR id = 3"));
    twins.change(
        table ->
            table.query(
                """
                MERGE INTO {t} t USING (SELECT id FROM range(1190, 1205)) s
                ON t.id = s.id AND t.id > 1100
                WHEN MATCHED AND s.id % 2 = 0 THEN DELETE
                WHEN MATCHED THEN UPDATE SET data = concat(t.data, ' merged')
                WHEN NOT MATCHED AND s.id >= 1200 THEN INSERT (id, data) VALUES (s.id, 'inserted')
                """));

    twins.assertSame(contents(version));
    assertThat(twins.serac().query("SELECT * FROM {t}").assertSameAsStock().rows())
        .contains("349, 'row 349'", "790, 'updated'", "1191, 'row 1191 merged'", "1204, 'inserted'")
        .doesNotContain("355, 'row 355'");
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void compactionOfFilesChosenByACondition(int version) {
    Twins twins = Twins.of(() -> fixture(version, "merge-on-read"));

    Run run =
        twins.change(
            table ->
                table.query(
                    table.call(
                        "rewrite_data_files",
                        "where => 'id = 5 OR id = 450', options => map('rewrite-all', 'true')")));

    assertThat(twins.serac().dataFiles()).hasSize(2);
    assertThat(run.metric(Metrics.ROW_GROUPS_SKIPPED) + run.metric(Metrics.PAGES_SKIPPED)).isZero();
    twins.assertSame(contents(version));
  }
}
