package io.serac.tests.maintenance;

import static io.serac.tests.support.Rows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Leaks;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableProperties;

/**
 * A table, and a model of the rows that it should hold.
 *
 * <p>Its columns are {@code id}, {@code part} and {@code data}, and {@code part} is {@code id /
 * 100}. A filled one holds the ids 0 to 299 in six files of 50 rows.
 */
final class Ledger {
  private static final List<String> KEY = List.of("id");
  private static final int FILE_ROWS = 50;
  private static final int PART_ROWS = 100;

  private final TestTable table;
  private final Map<Long, String> model = new TreeMap<>();
  private final Map<Long, DataFile> firstFiles = new HashMap<>();

  private Ledger(TestTable table) {
    this.table = table;
  }

  static TableBuilder builder() {
    return TestTable.of("id bigint, part int, data string")
        .property(TableProperties.COMMIT_MIN_RETRY_WAIT_MS, 1);
  }

  static Ledger empty(TableBuilder builder) {
    return new Ledger(builder.create());
  }

  static Ledger unpartitioned() {
    return empty(builder()).fill();
  }

  static Ledger partitioned() {
    return empty(builder()).partition().fill();
  }

  /** The table keeps its first, unpartitioned spec, under which deletes are global. */
  Ledger partition() {
    table.iceberg().updateSpec().addField("part").commit();
    return this;
  }

  Ledger fill() {
    List<DataFile> files = new ArrayList<>();
    for (long first = 0; first < 3 * PART_ROWS; first += FILE_ROWS) {
      files.add(table.files().data(expectRows(first, first + FILE_ROWS)));
      firstFiles.put(first / FILE_ROWS, files.get(files.size() - 1));
    }
    table.commit(files, List.of());
    return this;
  }

  TestTable table() {
    return table;
  }

  /** The file in which {@link #fill} put an id. */
  DataFile fileOf(long id) {
    return Objects.requireNonNull(firstFiles.get(id / FILE_ROWS));
  }

  /** Adds rows to the model, for the caller to write. */
  List<List<Object>> expectRows(long from, long until) {
    return LongStream.range(from, until).mapToObj(id -> expectRow(id, "row " + id)).toList();
  }

  List<Object> expectRow(long id, String data) {
    model.put(id, data);
    return row(id, partOf(id), data);
  }

  void expectGone(LongPredicate gone) {
    model.keySet().removeIf(gone::test);
  }

  /** Commits an equality delete file for each partition that the ids are in. */
  Ledger deleteKeys(long... ids) {
    table.commit(List.of(), equalityFiles(ids));
    Arrays.stream(ids).forEach(model::remove);
    return this;
  }

  /** Commits one equality delete file that applies to all partitions. */
  Ledger deleteKeysGlobally(long... ids) {
    table.deleteKeys(KEY, Arrays.stream(ids).mapToObj(id -> row(id)).toList());
    Arrays.stream(ids).forEach(model::remove);
    return this;
  }

  /** Commits new rows together with equality deletes of their keys, as a CDC writer does. */
  Ledger upsert(String data, long... ids) {
    prepareUpsert(data, ids).run();
    return this;
  }

  /** Writes the files of an upsert now, and returns its commit. */
  Runnable prepareUpsert(String data, long... ids) {
    RowDelta delta = table.newRowDelta();
    equalityFiles(ids).forEach(delta::addDeletes);
    table
        .files()
        .dataByPartition(Arrays.stream(ids).mapToObj(id -> row(id, partOf(id), data)).toList())
        .forEach(delta::addRows);
    return () -> {
      delta.commit();
      Arrays.stream(ids).forEach(id -> model.put(id, data));
    };
  }

  /** Rewrites a partition now, as another engine's compaction would, and returns its commit. */
  Runnable prepareCompaction(int part) {
    Snapshot start = table.iceberg().currentSnapshot();
    RewriteFiles rewrite =
        table
            .iceberg()
            .newRewrite()
            .validateFromSnapshot(start.snapshotId())
            .dataSequenceNumber(start.sequenceNumber());
    table.dataFiles().stream()
        .filter(file -> file.partition().get(0, Integer.class) == part)
        .forEach(rewrite::deleteFile);
    List<List<Object>> rows =
        model.entrySet().stream()
            .filter(entry -> partOf(entry.getKey()) == part)
            .map(entry -> row(entry.getKey(), part, entry.getValue()))
            .toList();
    return rewrite.addFile(table.files().data(rows))::commit;
  }

  /** Deletes the rows of a file that has no position deletes yet, without Spark. */
  Ledger deletePositions(long... ids) {
    Map<DataFile, long[]> positions = new HashMap<>();
    for (long id : ids) {
      positions.computeIfAbsent(
          fileOf(id),
          file ->
              Arrays.stream(ids).filter(i -> fileOf(i) == file).map(i -> i % FILE_ROWS).toArray());
      model.remove(id);
    }
    table.deletePositions(positions);
    return this;
  }

  /** Runs a DELETE natively. */
  Ledger delete(long id) {
    return deleteThrough(table, id);
  }

  Ledger deleteThrough(TestTable alias, long id) {
    alias.query("DELETE FROM {t} WHERE id = " + id).runNative();
    model.remove(id);
    return this;
  }

  /** Runs a MERGE natively that updates or inserts one row. */
  Ledger merge(long id, String data) {
    return mergeThrough(table, id, data);
  }

  Ledger mergeThrough(TestTable alias, long id, String data) {
    alias
        .query(
            """
            MERGE INTO {t} t USING (SELECT %dL id, %d part, '%s' data) s ON t.id = s.id
            WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
            """
                .formatted(id, partOf(id), data))
        .runNative();
    model.put(id, data);
    return this;
  }

  /** What {@code SELECT *} should print. */
  List<String> rows() {
    return model.entrySet().stream()
        .map(row -> "%d, %d, '%s'".formatted(row.getKey(), partOf(row.getKey()), row.getValue()))
        .toList();
  }

  /** Checks that stock and Serac both read the model's rows, and that no file is stray. */
  void assertSound() {
    assertReads("SELECT * FROM {t}", rows());
    assertThat(Storage.strayFiles(table)).as("files that no snapshot refers to").isEmpty();
    Leaks.assertNone(table);
  }

  void assertReads(String query, List<String> expected) {
    table.query(query).assertRows(expected);
    assertThat(table.query(query).runStock().rows())
        .as("stock's rows of %s", query)
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  private List<DeleteFile> equalityFiles(long... ids) {
    boolean partitioned = table.iceberg().spec().isPartitioned();
    Map<Long, List<List<Object>>> keysByFirstId = new TreeMap<>();
    for (long id : ids) {
      long first = partitioned ? id - id % PART_ROWS : 0;
      keysByFirstId.computeIfAbsent(first, key -> new ArrayList<>()).add(row(id));
    }
    return keysByFirstId.entrySet().stream()
        .map(
            keys ->
                table.files().equalityDeletesBeside(neighbour(keys.getKey()), KEY, keys.getValue()))
        .toList();
  }

  private DataFile neighbour(long id) {
    return table.dataFiles().stream()
        .filter(
            file ->
                file.partition().size() == 0
                    || file.partition().get(0, Integer.class) == partOf(id))
        .findFirst()
        .orElseThrow();
  }

  private static int partOf(long id) {
    return (int) (id / PART_ROWS);
  }
}
