package io.serac.tests;

import static io.serac.tests.support.Rows.row;
import static io.serac.tests.support.Rows.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Run;
import io.serac.tests.support.TestTable;
import java.time.LocalDate;
import java.util.List;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code _deleted}, {@code _spec_id} and {@code _partition}. */
class MetadataColumnsTest {

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void deletedMarksRowsInsteadOfDroppingThem(int version) {
    TestTable table = Numbers.table().version(version).rowGroupRows(100).pageRows(20).create();
    table.deletePositions(table.append(Numbers.rows(0, 300)), p -> p < 100 || p % 4 == 0);
    table.deleteKeys(List.of("id"), rows(100, i -> row(i * 3L)));
    table.append(Numbers.rows(300, 310));

    Run all = table.query("SELECT *, _pos, _deleted FROM {t}").assertSameAsRowReader();

    assertThat(all.rows())
        .hasSize(310)
        .contains("0, 'row 0', 0, true", "101, 'row 101', 101, false");
    table
        .query("SELECT _deleted, count(*) FROM {t} GROUP BY 1")
        .assertRows("true, 200", "false, 110");
    table
        .query("SELECT id FROM {t} WHERE _deleted AND id BETWEEN 99 AND 104")
        .assertRows("99", "100", "102", "104");
  }

  @Test
  void specAndPartitionAsThePartitioningEvolves() {
    TestTable table = TestTable.of("id int, kind string, day date").oneTask().create();
    List<List<Object>> rows =
        rows(8, i -> row(i, i % 2 == 0 ? "even" : null, LocalDate.ofEpochDay(i - 4)));
    table.append(rows);
    table.iceberg().updateSpec().addField("kind").commit();
    table.appendPartitioned(rows);
    table.iceberg().updateSpec().addField(Expressions.month("day")).commit();
    table.appendPartitioned(rows);
    table.iceberg().updateSpec().removeField("kind").addField(Expressions.bucket("id", 2)).commit();
    table.appendPartitioned(rows);
    table.sql("DELETE FROM {t} WHERE id % 5 = 2");

    Run run = table.query("SELECT _spec_id, _partition, * FROM {t}").assertSameAsStock();

    assertThat(run.rows()).contains("2, ('even', -1, null), 0, 'even', 1969-12-28");
    table.query("SELECT _partition.kind, _file FROM {t} WHERE _spec_id > 0").assertSameAsStock();
    table
        .query("SELECT id FROM {t} WHERE kind = 'even' AND day >= '1969-12-30'")
        .assertSameAsStock();
  }

  @Test
  void partitionOfAnUnpartitionedTable() {
    TestTable table = Numbers.table().create();
    table.append(Numbers.rows(0, 2));

    table.query("SELECT id, _spec_id, _partition FROM {t}").assertSameAsStock();
  }
}
