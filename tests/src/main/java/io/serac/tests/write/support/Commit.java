package io.serac.tests.write.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.serac.spark.internal.bridge.NativeMemory;
import io.serac.tests.support.Failure;
import io.serac.tests.support.Io;
import io.serac.tests.support.Leaks;
import io.serac.tests.support.Run;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * What one statement added to a table.
 *
 * @param table the table afterwards
 * @param snapshots the new snapshots on any branch, staged ones included, oldest first
 * @param filesOnDisk the data and delete files that appeared in the table's folder
 */
public record Commit(Table table, Run run, List<Snapshot> snapshots, Set<Path> filesOnDisk) {
  public static final String ROWS_WRITTEN = "seracRowsWritten";
  public static final String COLUMNAR_ROWS = "seracColumnarRows";
  public static final String SHUFFLED_ROWS = "seracShuffledRows";
  public static final String SORTED_ROWS = "seracSortedRows";
  public static final String SPILLED_BYTES = "seracSortSpill";
  public static final String MASKED_POSITIONS = "seracMaskedPositions";
  public static final String POSITIONS_DELETED = "seracPositionsDeleted";

  /** Runs a statement with Serac off. */
  public static Commit onStock(TestTable table, Statement statement) {
    return of(table, statement::runStock);
  }

  /** Runs a statement in strict mode, and proves that Serac wrote its files. */
  public static Commit natively(TestTable table, Statement statement) {
    Commit commit = strictly(table, statement);
    NativeProof.assertWroteSomething(commit);
    return commit;
  }

  /** As {@link #natively}, for a statement that may have no data file or DV to write. */
  public static Commit strictly(TestTable table, Statement statement) {
    Commit commit = of(table, statement.with(Settings.STRICT, true)::run);
    NativeProof.assertAllNative(commit);
    TableFiles.assertSound(commit);
    assertNothingHeld(table);
    return commit;
  }

  /** Runs a statement that must fail with this text, and waits for its tasks to end. */
  public static Commit failing(TestTable table, Statement statement, String message) {
    return of(
        table,
        () -> {
          Throwable thrown = catchThrowable(statement::run);
          assertThat(thrown).as("the failure of %s", statement).isNotNull();
          assertThat(new Failure(thrown).messages()).contains(message);
          Spark.awaitTasks();
          assertNothingHeld(table);
          return new Run(List.of(), "a failed plan", List.of());
        });
  }

  /** Does some work, and checks nothing. */
  public static Commit of(TestTable table, Supplier<Run> work) {
    Set<Snapshot> before = new HashSet<>();
    table.iceberg().snapshots().forEach(before::add);
    Set<Path> filesBefore = TableFiles.onDisk(table.iceberg());

    Run run = work.get();

    Table after = table.iceberg();
    List<Snapshot> added = new ArrayList<>();
    after.snapshots().forEach(added::add);
    added.removeAll(before);
    Set<Path> files = TableFiles.onDisk(after);
    files.removeAll(filesBefore);
    return new Commit(after, run, added, files);
  }

  public static void assertNothingHeld(TestTable table) {
    Leaks.assertNone(table);
    assertThat(NativeMemory.openWriters()).as("open native writers").isZero();
  }

  public Snapshot snapshot() {
    assertThat(snapshots).as("new snapshots").hasSize(1);
    return snapshots.get(0);
  }

  public List<DataFile> dataFiles() {
    List<DataFile> files = new ArrayList<>();
    snapshots.forEach(snapshot -> snapshot.addedDataFiles(table.io()).forEach(files::add));
    return files;
  }

  public DataFile dataFile() {
    List<DataFile> files = dataFiles();
    assertThat(files).as("new data files").hasSize(1);
    return files.get(0);
  }

  public ParquetFile parquet() {
    return ParquetFile.of(dataFile());
  }

  public List<DeleteFile> deleteFiles() {
    List<DeleteFile> files = new ArrayList<>();
    snapshots.forEach(snapshot -> snapshot.addedDeleteFiles(table.io()).forEach(files::add));
    return files;
  }

  public List<DeleteFile> vectors() {
    return deleteFiles().stream().filter(file -> file.format() == FileFormat.PUFFIN).toList();
  }

  public Set<Path> filesCommitted() {
    return Stream.<ContentFile<?>>concat(dataFiles().stream(), deleteFiles().stream())
        .map(Io::pathOf)
        .collect(Collectors.toSet());
  }

  /** The sum of a SQL metric over the nodes that have it. */
  public long metric(String name) {
    return run.total(name);
  }

  public List<SparkPlan> nodesNamed(String name) {
    return run.nodes().stream().filter(node -> node.nodeName().equals(name)).toList();
  }
}
