package io.serac.tests;

import static io.serac.tests.support.Rows.row;
import static io.serac.tests.support.Rows.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Metrics;
import io.serac.tests.support.Run;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import org.apache.iceberg.DataFile;
import org.apache.spark.sql.execution.ReusedSubqueryExec;
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Spark plans around a native scan as it does around a stock one. */
class QueryPlanningTest {
  private static final int STORES = 6;
  private static final TestTable SALES = byStore("id bigint, store int, amount bigint");
  private static final TestTable STOCK = byStore("item int, store int");
  private static final TestTable REGIONS = TestTable.of("store int, region string").create();

  private static TestTable byStore(String columns) {
    return TestTable.of(columns).partitionedBy(spec -> spec.identity("store")).create();
  }

  @BeforeAll
  static void fill() {
    for (DataFile file :
        SALES.appendPartitioned(rows(600, i -> row((long) i, i % STORES, i * 7L % 100)))) {
      SALES.deletePositions(file, position -> position % 10 == 0);
    }
    STOCK.appendPartitioned(rows(10, i -> row(i, i % (STORES - 1))));
    STOCK.appendPartitioned(rows(2, i -> row(10 + i, i)));
    REGIONS.append(rows(STORES, i -> row(i, i < 2 ? "north" : "south")));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void dynamicPartitionPruning(boolean adaptive) {
    Statement star =
        SALES
            .query(
                "SELECT id, amount FROM {t} JOIN "
                    + REGIONS
                    + " USING (store) WHERE region = 'north'")
            .with(Settings.ADAPTIVE, adaptive);

    Run run = star.assertSameAsStock();

    assertThat(run.plan()).contains("dynamicpruningexpression");
    assertThat(run.metric(Metrics.SPLITS))
        .as("the regions, and the sales of two stores")
        .isEqualTo(3)
        .isEqualTo(star.runStock().metric("numSplits"));
  }

  @Test
  void dynamicPruningOfEveryPartition() {
    SALES
        .query("SELECT id FROM {t} JOIN " + REGIONS + " USING (store) WHERE region LIKE '%west'")
        .with(Settings.ADAPTIVE, false)
        .assertRows();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void exchangeReuse(boolean adaptive) {
    Statement twice =
        SALES
            .query(
                "WITH totals AS (SELECT amount, count(*) n FROM {t} GROUP BY amount)"
                    + " SELECT * FROM totals a JOIN totals b USING (amount)")
            .with(Settings.BROADCAST_THRESHOLD, -1)
            .with(Settings.ADAPTIVE, adaptive);

    Run run = twice.assertSameAsStock();

    assertThat(run.nodes(ReusedExchangeExec.class))
        .isNotEmpty()
        .hasSameSizeAs(twice.runStock().nodes(ReusedExchangeExec.class));
    assertThat(run.metric(Metrics.SPLITS)).isEqualTo(STORES);
  }

  @Test
  void subqueryReuse() {
    String average = "(SELECT avg(amount) FROM {t})";

    Run run =
        SALES
            .query("SELECT id, " + average + " FROM {t} WHERE amount > " + average)
            .assertSameAsStock();

    assertThat(run.nodes(ReusedSubqueryExec.class)).isNotEmpty();
  }

  /** Iceberg applies these filters wholly, so nothing but the scans tells the two sides apart. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void selfJoinUnderTwoFilters(boolean adaptive) {
    Run run =
        SALES
            .query(
                "SELECT a.id, b.id FROM (SELECT id, amount FROM {t} WHERE store = 1) a"
                    + " JOIN (SELECT id, amount FROM {t} WHERE store = 3) b USING (amount)")
            .with(Settings.BROADCAST_THRESHOLD, -1)
            .with(Settings.ADAPTIVE, adaptive)
            .assertSameAsStock();

    assertThat(run.rows()).isNotEmpty();
    assertThat(run.scans()).hasSize(2);
    assertThat(run.nodes(ReusedExchangeExec.class)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void storagePartitionedJoin(boolean partiallyClustered) {
    Run run =
        SALES
            .query("SELECT id, item FROM {t} JOIN " + STOCK + " USING (store)")
            .with(Settings.BROADCAST_THRESHOLD, -1)
            .with("spark.sql.iceberg.planning.preserve-data-grouping", true)
            .with("spark.sql.sources.v2.bucketing.enabled", true)
            .with("spark.sql.sources.v2.bucketing.pushPartValues.enabled", true)
            .with(
                "spark.sql.sources.v2.bucketing.partiallyClusteredDistribution.enabled",
                partiallyClustered)
            .assertSameAsStock();

    assertThat(run.nodes(ShuffleExchangeExec.class)).as(run.plan()).isEmpty();
  }

  @Test
  void adaptiveExecutionChangesTheJoin() {
    Run run =
        SALES
            .query("SELECT id, item FROM {t} JOIN " + STOCK + " ON amount = item")
            .with(Settings.BROADCAST_THRESHOLD, -1)
            .with("spark.sql.adaptive.autoBroadcastJoinThreshold", "1m")
            .assertSameAsStock();

    assertThat(run.plan()).contains("SortMergeJoin");
    assertThat(run.nodes(BroadcastHashJoinExec.class)).hasSize(1);
  }

  @Test
  void cachedResultsAreCopiedOutOfNativeMemory() {
    Statement cached = Statement.sql("SELECT * FROM cached_regions");
    try {
      REGIONS
          .query("CACHE TABLE cached_regions AS SELECT * FROM {t}")
          .with(Settings.BATCH_SIZE, 2)
          .runNative();
      assertThat(cached.run().rows()).contains("0, 'north'", "5, 'south'").hasSize(STORES);
    } finally {
      Spark.session().catalog().dropTempView("cached_regions");
    }
  }
}
