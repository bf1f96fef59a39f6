package io.serac.tests.changes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Spark;
import io.serac.tests.support.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.util.SnapshotUtil;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** The change feed as a stream. */
class ChangeStreamTest {
  private static final String ONE_COMMIT = "streaming-max-files-per-micro-batch";

  private final Path checkpoint = Scratch.newPath("-checkpoint");
  private final TestTable table =
      Numbers.table().create().sql("INSERT INTO {t} SELECT id, 'old' FROM range(0, 3, 1, 1)");

  private static Dataset<Row> feed(TestTable table, Map<String, String> options) {
    return Spark.session().readStream().options(options).table(table.name() + ".changes");
  }

  private StreamRun run(Map<String, String> options) {
    return StreamRun.of(
        feed(table, options).select("_change_ordinal", "_change_type", "id"), checkpoint);
  }

  @Test
  void eachCommitIsReadOnceAcrossRestarts() {
    table.sql("DELETE FROM {t} WHERE id = 1");
    StreamRun first = run(Map.of(ONE_COMMIT, "1"));
    assertThat(first.batches())
        .containsExactly(
            List.of("[0,INSERT,0]", "[0,INSERT,1]", "[0,INSERT,2]"), List.of("[1,DELETE,1]"));
    assertThat(first.inputRows()).containsExactly(3L, 1L);
    assertThat(first.total(Metrics.SPLITS)).isOne();
    assertThat(run(Map.of()).batches()).isEmpty();

    table.sql(table.call("rewrite_data_files", "options => map('rewrite-all', 'true')"));
    table.sql("DELETE FROM {t} WHERE id = 0").sql("INSERT INTO {t} VALUES (9, 'new')");
    assertThat(run(Map.of()).batches()).containsExactly(List.of("[2,DELETE,0]", "[3,INSERT,9]"));
  }

  @Test
  void itStartsAfterASnapshotOrATimeAndLimitsItsRows() {
    Snapshot start = table.iceberg().currentSnapshot();
    List.of(0, 1, 2).forEach(id -> table.sql("DELETE FROM {t} WHERE id + 0 = " + id));
    Snapshot next = SnapshotUtil.snapshotAfter(table.iceberg(), start.snapshotId());
    for (Map.Entry<String, Long> option :
        Map.of(
                "start-snapshot-id",
                start.snapshotId(),
                "start-timestamp",
                start.timestampMillis(),
                "stream-from-timestamp",
                next.timestampMillis())
            .entrySet()) {
      Dataset<Row> stream =
          feed(
              table,
              Map.of(
                  option.getKey(),
                  option.getValue().toString(),
                  "streaming-max-rows-per-micro-batch",
                  "2"));
      assertThat(StreamRun.of(stream.select("id"), Scratch.newPath("-checkpoint")).batches())
          .containsExactly(List.of("[0]", "[1]"), List.of("[2]"));
    }
  }

  @Test
  void aRunThatFindsNoCommitStillStoresItsStart() {
    TestTable empty = Numbers.table().create();
    for (TestTable source : List.of(table, empty)) {
      Path own = Scratch.newPath("-checkpoint");
      Supplier<StreamRun> fromNow =
          () ->
              StreamRun.of(
                  feed(
                          source,
                          Map.of("start-timestamp", String.valueOf(System.currentTimeMillis() - 1)))
                      .select("_change_ordinal", "id"),
                  own);
      assertThat(fromNow.get().batches()).containsExactly(List.of());
      source.sql("INSERT INTO {t} VALUES (9, 'new')");
      assertThat(fromNow.get().batches()).containsExactly(List.of("[0,9]"));
    }
  }

  @Test
  void lineageFiltersAndTwoReadsOfOneFeed() {
    table.sql("UPDATE {t} SET data = 'new' WHERE id = 2");
    Dataset<Row> lineage =
        feed(table, Map.of())
            .where("data = 'new'")
            .select("_row_id", "_last_updated_sequence_number");
    assertThat(StreamRun.of(lineage, checkpoint).batches()).containsExactly(List.of("[2,2]"));

    Dataset<Row> feed = feed(table, Map.of());
    Dataset<Row> both =
        feed.where("_change_type = 'DELETE'")
            .select("data")
            .repartition(2)
            .union(feed.where("_change_ordinal = 1").select("data").repartition(2));
    assertThat(StreamRun.of(both, Scratch.newPath("-checkpoint")).batches())
        .containsExactly(List.of("[new]", "[old]", "[old]"));
  }

  @Test
  void aReplicaStaysInStepThoughItsJobFailsBeforeAndAfterEachMerge() {
    TestTable replica = Numbers.table().create();
    String merge =
        """
        MERGE INTO %s t USING (
          SELECT * FROM (
            SELECT *, row_number() OVER (PARTITION BY id ORDER BY _change_ordinal DESC, _change_type DESC) AS age FROM batch)
          WHERE age = 1) s
        ON t.id = s.id
        WHEN MATCHED AND s._change_type = 'DELETE' THEN DELETE
        WHEN MATCHED THEN UPDATE SET data = s.data
        WHEN NOT MATCHED AND s._change_type = 'INSERT' THEN INSERT (id, data) VALUES (s.id, s.data)
        """
            .formatted(replica);
    AtomicInteger attempts = new AtomicInteger();
    VoidFunction2<Dataset<Row>, Long> apply =
        (batch, id) -> {
          int attempt = attempts.incrementAndGet() % 3;
          if (attempt != 1) {
            batch.createOrReplaceTempView("batch");
            batch.sparkSession().sql(merge);
          }
          if (attempt != 0) {
            throw new IllegalStateException("stopped on purpose");
          }
        };
    Runnable job =
        () ->
            StreamRun.of(
                feed(table, Map.of()).writeStream().foreachBatch(apply), checkpoint, List.of());

    for (String command :
        List.of("UPDATE {t} SET data = 'new' WHERE id > 0", "DELETE FROM {t} WHERE id = 1")) {
      table.sql(command);
      assertThatThrownBy(job::run).hasStackTraceContaining("stopped on purpose");
      assertThatThrownBy(job::run).hasStackTraceContaining("stopped on purpose");
      job.run();
      replica.query("SELECT * FROM {t}").assertSameAs(table.query("SELECT * FROM {t}"));
    }
  }

  /** The offset is written as docs/changes.md gives version 1, which every release must read. */
  @Test
  void theCheckpointsFormat() throws IOException {
    run(Map.of());
    assertThat(Files.readAllLines(checkpoint.resolve("offsets/0")))
        .last()
        .asString()
        .isEqualTo(
            "{\"version\":1,\"table_uuid\":\"%s\",\"snapshot_id\":%d,\"commits\":1}",
            table.iceberg().uuid(), table.snapshotId());
  }

  @Test
  void aCheckpointThatNoLongerFitsIsRefused() {
    long first = table.snapshotId();
    table.sql("DELETE FROM {t} WHERE id = 1");
    long read = table.snapshotId();
    run(Map.of());

    TestTable other = Numbers.table().create().sql("INSERT INTO {t} VALUES (1, 'a')");
    assertThatThrownBy(() -> StreamRun.of(feed(other, Map.of()), checkpoint))
        .hasStackTraceContaining(
            read + ",\"commits\":2} is not of the change feed of " + other.name());

    table.sql("DELETE FROM {t} WHERE id = 2");
    table.iceberg().manageSnapshots().rollbackTo(first).commit();
    assertThatThrownBy(() -> run(Map.of()))
        .hasStackTraceContaining(read + " is not a parent ancestor");
  }

  @Test
  void aCheckpointOfALaterReleaseIsRefused() throws IOException {
    run(Map.of());
    Path offset = checkpoint.resolve("offsets/0");
    Files.writeString(offset, Files.readString(offset).replace("\"version\":1", "\"version\":2"));
    Files.deleteIfExists(checkpoint.resolve("offsets/.0.crc"));
    table.sql("DELETE FROM {t} WHERE id = 1");

    assertThatThrownBy(() -> run(Map.of())).hasStackTraceContaining("a later Serac wrote it");
  }

  @Test
  void anExpiredSnapshotStopsTheStream() {
    run(Map.of());
    long read = table.snapshotId();
    table.sql("DELETE FROM {t} WHERE id = 1").sql("DELETE FROM {t} WHERE id = 2");
    table.iceberg().expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    assertThatThrownBy(() -> run(Map.of()))
        .hasStackTraceContaining(String.valueOf(read))
        .hasStackTraceContaining("expired");
  }
}
