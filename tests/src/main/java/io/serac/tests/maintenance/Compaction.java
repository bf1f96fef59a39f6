package io.serac.tests.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Leaks;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Run;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * One call of {@code rewrite_data_files} that is proven to have read and written natively.
 *
 * @param added the files that it put in the table
 * @param removed how many it took out
 */
record Compaction(Run run, List<DataFile> added, int removed, List<Snapshot> snapshots) {
  static final String REWRITE_ALL = "rewrite-all=true";

  private static final String ROWS_WRITTEN = "seracRowsWritten";
  private static final String COLUMNAR_ROWS = "seracColumnarRows";
  private static final String WITH_LINEAGE =
      "SELECT *, _row_id, _last_updated_sequence_number FROM {t}";

  static Statement call(TestTable table, String... arguments) {
    return Procedures.call(table, "rewrite_data_files", arguments);
  }

  /** Also proves that no row passed through the JVM, and that rows and lineage are unchanged. */
  static Compaction binPack(TestTable table, String... arguments) {
    return keepingRows(table, arguments).assertFileToFile();
  }

  /** Also proves that stock reads the same rows and lineage before and after. */
  static Compaction keepingRows(TestTable table, String... arguments) {
    Statement all = table.query(WITH_LINEAGE).with(Settings.STOCK_VECTORIZATION, false);
    List<String> before = all.runStock().rows();
    Compaction compaction = of(table, call(table, arguments));
    assertThat(all.runStock().rows()).isNotEmpty().containsExactlyInAnyOrderElementsOf(before);
    return compaction;
  }

  static Compaction of(TestTable table, Statement call) {
    long start = table.snapshotId();
    List<String> before = Storage.dataLocations(table);
    Run run = call.run();
    List<DataFile> after = table.dataFiles();
    List<DataFile> added =
        after.stream().filter(file -> !before.contains(file.location())).toList();
    int removed = before.size() + added.size() - after.size();
    Compaction compaction =
        new Compaction(run, added, removed, Storage.snapshotsAfter(table, start));

    assertThat(run.rows())
        .singleElement()
        .asString()
        .startsWith(removed + ", " + added.size() + ", ");
    assertThat(compaction.metric(Metrics.SPLITS)).as("native splits").isPositive();
    assertThat(compaction.metric(Metrics.STOCK_SPLITS)).as("splits left to stock").isZero();
    assertThat(added)
        .allSatisfy(file -> assertThat(Storage.createdBy(file)).startsWith("Serac version"));
    assertThat(compaction.metric(ROWS_WRITTEN))
        .isEqualTo(added.stream().mapToLong(DataFile::recordCount).sum());
    assertThat(Storage.strayFiles(table)).isEmpty();
    Leaks.assertNone(table);
    return compaction;
  }

  Compaction assertFileToFile() {
    assertThat(run.nodes()).extracting(SparkPlan::nodeName).contains("SeracFeedBatches");
    assertThat(metric(COLUMNAR_ROWS)).as(COLUMNAR_ROWS).isEqualTo(metric(ROWS_WRITTEN));
    return this;
  }

  long metric(String name) {
    return run.nodes().stream()
        .filter(node -> node.metrics().contains(name))
        .mapToLong(node -> node.metrics().apply(name).value())
        .sum();
  }
}
