package io.serac.spark.internal.iceberg.changes;

import java.util.List;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;
import org.apache.spark.sql.connector.read.streaming.SupportsTriggerAvailableNow;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The feed as a stream, whose micro-batches are whole commits.
 *
 * <p>An offset counts the commits read so far, so a batch is the last so many commits up to its
 * end. Even the first batch can therefore be replayed without knowing the options that it began
 * with.
 */
public final class ChangeStream implements MicroBatchStream, SupportsTriggerAvailableNow {
  /** The count of the initial offset, which is never stored. */
  private static final int NOT_STARTED = -1;

  private final Feed feed;
  private final Table table;
  private final History history;

  /** Under {@code Trigger.AvailableNow}, the stream ends at the head that the table first had. */
  private boolean hasFixedEnd;

  private @Nullable Snapshot head;

  /** The stream that Spark started, which is this one unless it came from {@link #reading}. */
  private final ChangeStream source;

  private final @Nullable Scan batch;

  ChangeStream(Feed feed) {
    this(feed, null, null);
    history.requireNoEnd();
  }

  private ChangeStream(Feed feed, @Nullable ChangeStream source, @Nullable Scan batch) {
    this.feed = feed;
    this.table = feed.table();
    this.history = feed.history();
    this.source = source == null ? this : source;
    this.batch = batch;
  }

  /** This stream as a plan node sees it: {@code scan} gives the partitions and their readers. */
  public MicroBatchStream reading(Scan scan) {
    return new ChangeStream(feed, this, scan);
  }

  /** The scan of one micro-batch, for these columns and under these conditions. */
  public ChangeScan scan(Offset start, Offset end, StructType wanted, List<Predicate> predicates) {
    return new ChangeScan(feed, () -> commits(start, end), feed.project(wanted), predicates);
  }

  private List<Commit> commits(Offset start, Offset end) {
    int first = Math.max(0, ((ChangeOffset) start).commits());
    Long last = ((ChangeOffset) end).snapshotId();
    int count = ((ChangeOffset) end).commits() - first;
    return last == null ? List.of() : Commit.numbered(history.lastCommits(last, count), first);
  }

  @Override
  public InputPartition[] planInputPartitions(Offset start, Offset end) {
    return Objects.requireNonNull(batch).toBatch().planInputPartitions();
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return Objects.requireNonNull(batch).toBatch().createReaderFactory();
  }

  @Override
  public Offset initialOffset() {
    return new ChangeOffset(table, null, NOT_STARTED);
  }

  @Override
  public Offset deserializeOffset(String json) {
    return ChangeOffset.parse(json, table);
  }

  @Override
  public ReadLimit getDefaultReadLimit() {
    int files = feed.conf().maxFilesPerMicroBatch();
    int rows = feed.conf().maxRecordsPerMicroBatch();
    return ReadLimit.compositeLimit(
        new ReadLimit[] {
          files == Integer.MAX_VALUE ? ReadLimit.allAvailable() : ReadLimit.maxFiles(files),
          rows == Integer.MAX_VALUE ? ReadLimit.allAvailable() : ReadLimit.maxRows(rows)
        });
  }

  @Override
  public void prepareForTriggerAvailableNow() {
    refresh();
    hasFixedEnd = true;
  }

  @Override
  public Offset latestOffset() {
    throw new IllegalStateException("Spark asks a source that has a read limit with that limit");
  }

  @Override
  public @Nullable Offset latestOffset(Offset start, ReadLimit limit) {
    if (!hasFixedEnd) {
      refresh();
    }
    ChangeOffset from = (ChangeOffset) start;
    Long last = from.snapshotId();
    if (head == null && last != null) {
      throw new IllegalArgumentException(
          "The stream has read snapshot %s, but %s has been replaced by an empty table. Start again with a new checkpoint"
              .formatted(last, table.name()));
    }
    boolean isNew = from.commits() == NOT_STARTED;
    List<Snapshot> pending =
        head == null ? List.of() : isNew ? history.ofNewStream(head) : history.ofStream(last, head);
    List<Snapshot> next = RateLimit.of(limit).take(pending);
    if (!next.isEmpty()) {
      int commits = Math.max(0, from.commits()) + Commit.numbered(next, 0).size();
      return new ChangeOffset(table, next.get(next.size() - 1).snapshotId(), commits);
    } else if (!isNew) {
      return from;
    }
    // An empty batch stores the start, so that a restart with other options skips nothing.
    return history.hasBegun()
        ? new ChangeOffset(table, head == null ? null : head.snapshotId(), 0)
        : null;
  }

  private void refresh() {
    table.refresh();
    head = table.currentSnapshot();
  }

  @Override
  public void commit(Offset end) {}

  @Override
  public void stop() {}

  /**
   * Spark credits a node's rows to the source that equals the node's stream. It also reuses an
   * exchange above nodes with equal streams, so two that read different columns must differ.
   */
  @Override
  @SuppressWarnings("ReferenceEquality")
  public boolean equals(Object other) {
    return other instanceof ChangeStream that
        && source == that.source
        && (batch == null
            || that.batch == null
            || batch.readSchema().equals(that.batch.readSchema()));
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(source);
  }

  @Override
  public String toString() {
    return "IcebergChangeFeed[" + table.name() + "]";
  }
}
