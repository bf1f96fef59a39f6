package io.serac.tests.compute;

import static io.serac.tests.compute.Computed.ICEBERG;
import static io.serac.tests.compute.Computed.assertAllNative;
import static io.serac.tests.compute.Computed.onBothFormats;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Rows;
import io.serac.tests.support.Run;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code ORDER BY ... LIMIT} and {@code LIMIT} alone leave most rows undecoded. */
class TopRowsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT * FROM {t} ORDER BY price DESC, id LIMIT 5",
        "SELECT text FROM {t} WHERE id % 2 = 1 ORDER BY kind, extra.n NULLS LAST, -id LIMIT 5",
        "SELECT id, price * 2 AS twice FROM {t} ORDER BY twice, id DESC LIMIT 3 OFFSET 2"
      })
  void sparkGetsLittleMoreThanTheTopRows(String sql) {
    for (Statement query : onBothFormats(sql)) {
      Run run = assertAllNative(query);

      assertThat(run.rows()).isEqualTo(query.runStock().rows());
      assertThat(run.total(Metrics.OUTPUT_ROWS))
          .isLessThanOrEqualTo(5 * run.metric(Metrics.SPLITS));
    }
  }

  @Test
  void theRowsSoFarRuleOutRowGroups() {
    Run run = assertAllNative(ICEBERG.query("SELECT * FROM {t} ORDER BY id LIMIT 5"));

    assertThat(run.metric(Metrics.DATA_PAGES_READ)).isLessThan(25);
  }

  @Test
  void anyOfTheRowsThatTieWillDo() {
    ICEBERG
        .query("SELECT kind FROM (SELECT * FROM {t} ORDER BY kind LIMIT 3)")
        .assertRows("'kind 0'", "'kind 0'", "'kind 0'");
  }

  @Test
  void aDeletedRowTakesNoPlace() {
    TestTable table = Numbers.table().create();
    table.deletePositions(table.append(Numbers.rows(0, 100)), position -> position < 2);
    table.deleteKeys(List.of("data"), List.of(Rows.row("row 2"), Rows.row("row 4")));

    table.query("SELECT id FROM {t} ORDER BY id LIMIT 2").assertRows("3", "5");
  }

  @Test
  void aSearchThatGivesUpCountsNoDeletedRowTwice() {
    TestTable table = Numbers.table().create();
    table.deletePositions(table.append(Numbers.rows(0, 100)), position -> position < 10);

    // Only Spark casts a text that is no plain number, so the second order cannot be ranked
    // natively.
    for (String order : List.of("id", "cast(data AS int), id")) {
      Run run =
          table
              .query("SELECT id FROM {t} ORDER BY " + order + " LIMIT 2")
              .with(Settings.ANSI, false)
              .assertSameAsStock();

      assertThat(run.metric(Metrics.DELETED_BY_VECTORS)).isEqualTo(10);
    }
  }

  @Test
  void aDataFrameThatRunsTwiceGivesItsRowsTwice() {
    var top =
        Spark.session().sql("SELECT id FROM " + ICEBERG.name() + " ORDER BY price, id LIMIT 4");

    assertThat(top.collectAsList()).hasSize(4).isEqualTo(top.collectAsList());
  }

  @Test
  void aLimitAloneStartsWithASmallBatch() {
    TestTable table = Numbers.table().oneTask().create();
    table.append(Numbers.rows(0, 20_000));

    Run run = table.query("SELECT * FROM {t} LIMIT 3").mayReadNothing().assertSameAsStock();

    assertThat(run.total(Metrics.OUTPUT_ROWS)).isBetween(3L, 256L);
  }
}
