package io.serac.tests.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Spark;
import java.util.List;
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
            SELECT id, element_at(array("it's", null, '%s\\\\'), int(id % 3 + 1)) AS `the part`, DATE'2020-01-02' AS day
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

    table.sql(
        "ALTER TABLE {t} SET TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 0"
            + " hours')");
    assertThat(Maintained.call(table.name(), "retention => '0 hours'").steps())
        .containsExactly("vacuum: done");
    assertThat(table.files(".parquet")).hasSize(1);
    table.query("SELECT count(*), min(id) FROM {t} WHERE id >= 0").assertRows("60, 40");
  }
}
