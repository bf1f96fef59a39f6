package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.ObservedFileIo;
import io.serac.tests.support.Run;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Row ids and last-updated sequence numbers, stored and inherited. */
class RowLineageTest {
  private static final String SEQUENCE = "_last_updated_sequence_number";
  private static final String LINEAGE = "SELECT id, _row_id, " + SEQUENCE + " FROM {t}";

  /** One file that stores lineage, with a null sequence number for the rows that were updated. */
  private static final TestTable REWRITTEN = updated(numbers().rowLevelMode("copy-on-write"));

  private static TableBuilder numbers() {
    return Numbers.table().rowGroupRows(100).pageRows(20);
  }

  private static TestTable updated(TableBuilder builder) {
    TestTable table = builder.create();
    table.append(Numbers.rows(0, 400));
    return table.sql("UPDATE {t} SET data = 'new' WHERE id IN (250, 251)");
  }

  @Test
  void idsAreAssignedBeforeAnyRowIsDropped() {
    TestTable table = numbers().taskPerRowGroup().create();
    table.append(Numbers.rows(0, 50));
    table.deletePositions(table.append(Numbers.rows(50, 550)), position -> position % 3 != 0);

    table.query(LINEAGE).assertSameAsRowReader();
    table
        .query(LINEAGE + " WHERE id IN (7, 51, 53, 548)")
        .assertRows("7, 7, 1", "53, 53, 2", "548, 548, 2");
    table
        .query("SELECT sum(_row_id) FROM {t}")
        .assertSameAs(table.query("SELECT sum(id) FROM {t}"));
  }

  @Test
  void storedValuesWinOverInheritedOnes() {
    TestTable table = updated(numbers());

    table
        .query(LINEAGE + " WHERE id BETWEEN 249 AND 251")
        .assertRows("249, 249, 1", "250, 250, 2", "251, 251, 2");
    REWRITTEN.query(LINEAGE).assertSameAsRowReader();
  }

  @Test
  void storedAndNullIdsInOneFile() {
    TestTable table = numbers().rowLevelMode("copy-on-write").create();
    table.append(Numbers.rows(0, 10));
    table.sql(
        "MERGE INTO {t} t USING (SELECT id FROM range(8, 13)) s ON t.id = s.id WHEN MATCHED THEN"
            + " UPDATE SET data = 'new' WHEN NOT MATCHED THEN INSERT (id, data) VALUES (s.id,"
            + " 'added')");

    table.query(LINEAGE).assertSameAsRowReader();
    assertThat(table.query(LINEAGE + " WHERE _row_id >= 10").runNative().rows()).hasSize(3);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"> 1", ">= 2", "= 2", "IN (2, 9)", "<> 1", "IS NOT NULL AND data = 'new'"})
  void aFilterSeesTheInheritedValueOfAStoredNull(String condition) {
    REWRITTEN
        .query(LINEAGE + " WHERE " + SEQUENCE + " " + condition)
        .assertRows("250, 250, 2", "251, 251, 2");
  }

  @Test
  void aFilesSequenceNumberIsOnlyAnUpperBound() {
    REWRITTEN.query("SELECT count(*) FROM {t} WHERE " + SEQUENCE + " < 2").assertRows("398");
    REWRITTEN.query(LINEAGE + " WHERE " + SEQUENCE + " > 2 OR id = 3").assertRows("3, 3, 1");
    REWRITTEN.query(LINEAGE + " WHERE " + SEQUENCE + " IS NULL").assertRows();
  }

  @Test
  void beforeAndAfterAnUpgrade() {
    TestTable table = numbers().version(2).create();
    table.deletePositions(table.append(Numbers.rows(0, 3)), position -> position == 1);
    table.upgradeTo(3);
    table.query(LINEAGE).assertRows("0, null, null", "2, null, null");
    table.query("SELECT id FROM {t} WHERE " + SEQUENCE + " IS NULL").assertRows("0", "2");

    table.append(Numbers.rows(3, 5));
    assertThat(table.query(LINEAGE).assertSameAsRowReader().rows())
        .noneMatch(row -> row.contains("null"));
  }

  @Test
  void changedRowsLeaveOlderFilesUnopened() {
    TestTable table = numbers().create();
    List<DataFile> old =
        List.of(table.append(Numbers.rows(0, 50)), table.append(Numbers.rows(50, 99)));
    table.sql("UPDATE {t} SET data = 'new' WHERE id = 60");

    Run run =
        ObservedFileIo.observe(table)
            .query("SELECT *, _row_id FROM {t} WHERE " + SEQUENCE + " > 2")
            .assertRows("60, 'new', 60");

    assertThat(run.metric(Metrics.FILES_SKIPPED)).isEqualTo(2);
    assertThat(old).allMatch(file -> ObservedFileIo.takeBytesRead(file) == 0);
  }

  @Test
  void compactionKeepsLineageAndItsStatisticsSkipOldRows() {
    TestTable table = updated(numbers());
    List<String> before = table.query(LINEAGE).runStock().rows();

    table
        .query(
            table.call(
                "rewrite_data_files",
                "strategy => 'sort', sort_order => 'id', options => map('rewrite-all', 'true')"))
        .runNative();

    assertThat(table.dataFiles()).hasSize(1);
    table.query(LINEAGE).assertRows(before);
    Run changed =
        table.query("SELECT id FROM {t} WHERE " + SEQUENCE + " > 1").assertRows("250", "251");
    assertThat(changed.metric(Metrics.ROW_GROUPS_SKIPPED)).isEqualTo(3);
  }
}
