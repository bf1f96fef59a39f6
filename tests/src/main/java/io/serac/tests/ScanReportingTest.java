package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.spark.internal.metrics.ComputeMetrics;
import io.serac.spark.internal.metrics.ScanMetrics;
import io.serac.spark.internal.metrics.ShuffleMetrics;
import io.serac.spark.internal.metrics.WriteMetrics;
import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Run;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.execution.RowDataSourceScanExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A native scan reports what a stock one does: metrics, statistics and the current input file. */
class ScanReportingTest {
  private static final TestTable SPLIT =
      filled(Numbers.table().taskPerRowGroup().rowGroupRows(100).create());
  private static final TestTable PACKED = filled(Numbers.table().oneTask().create());

  private static TestTable filled(TestTable table) {
    table.deletePositions(table.append(Numbers.rows(0, 300)), position -> position % 3 == 0);
    table.deletePositions(table.append(Numbers.rows(300, 600)), position -> position < 150);
    table.append(Numbers.rows(600, 700));
    return table;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"SELECT * FROM {t}", "SELECT * FROM {t} WHERE id < 600", "SELECT 1 FROM {t}"})
  void icebergsMetrics(String sql) {
    for (TestTable table : List.of(SPLIT, PACKED)) {
      Run stock = table.query(sql).runStock();
      Run serac = table.query(sql).assertRows(stock.rows());

      Map<String, Long> expected = new TreeMap<>();
      Map<String, Long> actual = new TreeMap<>();
      for (CustomMetric metric :
          stock.nodes(BatchScanExec.class).get(0).scan().supportedCustomMetrics()) {
        expected.put(metric.name(), stock.metric(metric.name()));
        actual.put(metric.name(), serac.metric(metric.name()));
      }
      List.of(expected, actual).forEach(metrics -> metrics.remove("totalPlanningDuration"));

      assertThat(expected).containsEntry("numDeletes", 250L).containsEntry("resultDeleteFiles", 2L);
      assertThat(actual).isEqualTo(expected);
      assertThat(serac.metric("numOutputRows")).isEqualTo(stock.metric("numOutputRows"));
    }
  }

  @Test
  void seracsOwnMetrics() {
    Run run = PACKED.query("SELECT * FROM {t}").runNative();

    long fileBytes = PACKED.dataFiles().stream().mapToLong(DataFile::fileSizeInBytes).sum();
    assertThat(run.metric(Metrics.SPLITS)).isEqualTo(3);
    assertThat(run.metric(Metrics.DATA_PAGES_READ)).as("a page a column and file").isEqualTo(6);
    assertThat(run.metric(Metrics.BYTES_READ)).isBetween(fileBytes / 4, fileBytes * 2);
    assertThat(run.metric(Metrics.PEAK_MEMORY)).isPositive();
  }

  @Test
  void theDocumentationGivesEachMetricsLabel() throws IOException {
    List<String> documented =
        Files.readAllLines(Path.of("docs", "configuration.md")).stream()
            .map(Pattern.compile("\\| `(serac\\w+)` \\| (.+?) \\| .+ \\|")::matcher)
            .filter(Matcher::matches)
            .map(row -> row.group(1) + ": " + row.group(2))
            .toList();

    assertThat(documented)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(
                    ScanMetrics.declared(),
                    ComputeMetrics.declared(),
                    WriteMetrics.declared(),
                    Stream.of(
                        ComputeMetrics.ROWS_TO_COMET,
                        ComputeMetrics.ROWS_FROM_COMET,
                        WriteMetrics.MASKED_POSITIONS,
                        ShuffleMetrics.SHUFFLED_ROWS,
                        ShuffleMetrics.SORTED_ROWS,
                        ShuffleMetrics.SPILLED_BYTES,
                        ShuffleMetrics.SORT_MEMORY))
                .flatMap(metrics -> metrics)
                .map(metric -> metric.name() + ": " + metric.description())
                .toList());
  }

  @Test
  void deltasChangeDataFeed() {
    DeltaTable table =
        DeltaTable.ofNumbers(10, "'delta.enableChangeDataFeed' = 'true'")
            .sql("DELETE FROM {t} WHERE id < 3");
    Statement feed =
        Statement.sql(
            "SELECT _change_type, sum(id) FROM table_changes_by_path('%s', 0) GROUP BY 1"
                .formatted(table.folder()));

    Run run = feed.with(Settings.STRICT, true).run();

    assertThat(run.rows()).containsExactlyInAnyOrder("'insert', 45", "'delete', 3");
    assertThat(run.plan()).contains("SeracDeltaScan");
    assertThat(run.nativeScans())
        .filteredOn(scan -> scan.collectLeaves().head() instanceof RowDataSourceScanExec)
        .extracting(scan -> scan.metrics().apply(Metrics.SPLITS).value())
        .containsExactly(2L);
    assertThat(feed.with("spark.sql.files.ignoreCorruptFiles", true).run().plan())
        .contains("NotAccelerated: ignoreCorruptFiles");
  }

  @Test
  void statistics() {
    Statement cost = PACKED.query("EXPLAIN COST SELECT id FROM {t}");

    assertThat(statisticsOf(cost.run())).isNotEmpty().isEqualTo(statisticsOf(cost.runStock()));
  }

  private static List<String> statisticsOf(Run explained) {
    return Pattern.compile("Statistics\\(.*?\\)")
        .matcher(explained.rows().get(0))
        .results()
        .map(MatchResult::group)
        .toList();
  }

  @Test
  void inputFileFunctions() {
    for (TestTable table : List.of(SPLIT, PACKED)) {
      Run run =
          table
              .query(
                  "SELECT id, input_file_name(), input_file_block_start(),"
                      + " input_file_block_length() FROM {t}")
              .with(Settings.BATCH_SIZE, 64)
              .assertSameAsStock();

      assertThat(run.rows()).allMatch(row -> row.contains(".parquet"));
    }
  }
}
