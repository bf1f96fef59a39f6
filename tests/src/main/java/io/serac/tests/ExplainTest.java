package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Run;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.List;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The plan tells which scans are native, and the settings decide it statement by statement. */
class ExplainTest {
  private static final TestTable PARQUET = Numbers.table().create();
  private static final TestTable ORC =
      Numbers.table().property(TableProperties.DEFAULT_FILE_FORMAT, "orc").create();
  private static final String GROUPED = "SELECT data, sum(id) FROM {t} GROUP BY data";

  @BeforeAll
  static void fill() {
    PARQUET.append(Numbers.rows(0, 10));
    ORC.sql("INSERT INTO {t} VALUES (1, 'a')");
  }

  private static List<String> scanLines(String plan, TestTable table) {
    return plan.lines().filter(line -> line.contains("BatchScan " + table + "[")).toList();
  }

  private static String explain(Statement explain) {
    return explain.run().rows().get(0).replace("\\x0a", "\n");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void beforeRunning(boolean adaptive) {
    String plan = explain(PARQUET.query("EXPLAIN " + GROUPED).with(Settings.ADAPTIVE, adaptive));

    assertThat(plan.contains("AdaptiveSparkPlan")).isEqualTo(adaptive);
    assertThat(scanLines(plan, PARQUET)).singleElement().asString().containsOnlyOnce("Serac");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void afterRunning(boolean adaptive) {
    Run run = PARQUET.query(GROUPED).with(Settings.ADAPTIVE, adaptive).assertSameAsStock();

    assertThat(run.plan().contains("isFinalPlan=true")).isEqualTo(adaptive);
    assertThat(scanLines(run.plan(), PARQUET))
        .isNotEmpty()
        .allSatisfy(line -> assertThat(line).containsOnlyOnce("Serac"));
  }

  @Test
  void formatted() {
    assertThat(explain(PARQUET.query("EXPLAIN FORMATTED " + GROUPED))).contains("Serac");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void nativeAndStockScansInOnePlan(boolean adaptive) {
    String join = "SELECT * FROM {t} JOIN " + ORC + " USING (id)";
    String before = explain(PARQUET.query("EXPLAIN " + join).with(Settings.ADAPTIVE, adaptive));
    Run run = PARQUET.query(join).with(Settings.ADAPTIVE, adaptive).run();

    assertThat(run.rows()).containsExactly("1, 'row 1', 'a'");
    assertThat(run.nativeScans()).hasSize(1);
    for (String plan : List.of(before, run.plan())) {
      assertThat(scanLines(plan, PARQUET).get(0))
          .contains("Serac")
          .doesNotContain("NotAccelerated");
      assertThat(scanLines(plan, ORC).get(0))
          .containsOnlyOnce("NotAccelerated: ")
          .doesNotContain("Serac");
    }
  }

  @Test
  void onByDefaultAndSwitchedBySet() {
    Statement select = PARQUET.query("SELECT * FROM {t}");
    assertThat(select.run().nativeScans()).hasSize(1);
    try {
      Spark.session().sql("SET spark.serac.enabled = false");
      Run off = select.run();
      assertThat(off.nativeScans()).isEmpty();
      assertThat(off.plan()).doesNotContain("Serac", "NotAccelerated");

      Spark.session().sql("SET spark.serac.enabled = true");
      assertThat(select.run().nativeScans()).hasSize(1);
    } finally {
      Spark.session().conf().unset(Settings.ENABLED);
    }
  }

  @Test
  void strictModeMeansNothingWhileSeracIsOff() {
    assertThat(ORC.query("SELECT * FROM {t}").with(Settings.STRICT, true).runStock().rows())
        .containsExactly("1, 'a'");
  }

  @Test
  void aBadSettingIsNamed() {
    Statement select = PARQUET.query("SELECT * FROM {t}");

    assertThat(select.with(Settings.BATCH_SIZE, 0).failure().messages())
        .contains(Settings.BATCH_SIZE);
    assertThat(select.with(Settings.MAX_MEMORY, "plenty").failure().messages())
        .contains(Settings.MAX_MEMORY);
  }
}
