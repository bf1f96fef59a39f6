package io.serac.spark.internal.iceberg.changes;

import io.serac.spark.internal.config.Versions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.SparkReadOptions;
import org.apache.iceberg.util.SnapshotUtil;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** Finds the snapshots that a read of the feed covers, and refuses a range that has a gap. */
final class History {
  private static final String START_ID = SparkReadOptions.START_SNAPSHOT_ID;
  private static final String START_TIME = SparkReadOptions.START_TIMESTAMP;
  private static final String END_ID = SparkReadOptions.END_SNAPSHOT_ID;
  private static final String END_TIME = SparkReadOptions.END_TIMESTAMP;
  private static final List<String> TIME_TRAVEL =
      List.of("snapshot-id", "as-of-timestamp", "branch", "tag");

  private final Table table;
  private final @Nullable Long startId;
  private final @Nullable Long startTime;
  private final @Nullable Long endId;
  private final @Nullable Long endTime;

  History(Table table, CaseInsensitiveStringMap options) {
    this.table = table;
    this.startId = number(options, START_ID);
    // An ordinary stream's option names the first time to include, and the feed's the last to skip.
    Long firstTime = number(options, SparkReadOptions.STREAM_FROM_TIMESTAMP);
    this.startTime = firstTime == null ? number(options, START_TIME) : Long.valueOf(firstTime - 1);
    this.endId = number(options, END_ID);
    this.endTime = number(options, END_TIME);
    // Iceberg ignores these options from Spark 4.1 on.
    for (String option : Versions.isSparkBefore("4.1") ? TIME_TRAVEL : List.<String>of()) {
      require(!options.containsKey(option), "Cannot set %s for changelogs", option);
    }
    require(
        startId == null || startTime == null,
        "Cannot set both %s and %s for changelogs",
        START_ID,
        START_TIME);
    require(
        endId == null || endTime == null,
        "Cannot set both %s and %s for changelogs",
        END_ID,
        END_TIME);
    require(
        startTime == null || endTime == null || startTime < endTime,
        "Cannot set %s to be greater than %s for changelogs",
        START_TIME,
        END_TIME);
  }

  private static @Nullable Long number(CaseInsensitiveStringMap options, String name) {
    return options.containsKey(name) ? options.getLong(name, 0) : null;
  }

  /** The commits of a batch read, oldest first. */
  List<Commit> ofBatch() {
    Snapshot end = end();
    if (end == null) {
      require(
          startId == null || endTime != null,
          "Cannot find the starting snapshot: %s",
          String.valueOf(startId));
      return List.of();
    }
    require(
        endTime != null || !Objects.equals(startId, end.snapshotId()),
        "Starting snapshot (exclusive) %1$s is not a parent ancestor of end snapshot %1$s. No"
            + " commit follows it yet",
        end.snapshotId());
    List<Snapshot> snapshots = fromStartTo(end);
    // Iceberg's own changelog reads such a range, and needs no parent to do so.
    if (startsAfterAGap(snapshots)
        && snapshots.stream()
            .anyMatch(snapshot -> !snapshot.deleteManifests(table.io()).isEmpty())) {
      throw expiredParent(snapshots.get(0));
    }
    return Commit.numbered(snapshots, 0);
  }

  /** The snapshots up to {@code head} that a new stream has yet to read, oldest first. */
  List<Snapshot> ofNewStream(Snapshot head) {
    return withoutGap(fromStartTo(head));
  }

  /** The same for a stream that has read up to {@code last}, or began on an empty table. */
  List<Snapshot> ofStream(@Nullable Long last, Snapshot head) {
    return withoutGap(between(last, head));
  }

  /** The {@code count} newest commits up to the snapshot {@code end}, oldest first. */
  List<Snapshot> lastCommits(long end, int count) {
    Deque<Snapshot> commits = new ArrayDeque<>();
    for (Long id = end; id != null && commits.size() < count; ) {
      Snapshot snapshot = table.snapshot(id);
      require(
          snapshot != null,
          "Snapshot %s of %s has expired, so its changes are lost. Copy the table anew, and read"
              + " the feed from there with a new checkpoint",
          id,
          table.name());
      if (Commit.changesRows(snapshot)) {
        commits.addFirst(snapshot);
      }
      id = snapshot.parentId();
    }
    return withoutGap(List.copyOf(commits));
  }

  /** Whether every commit from now on is after the start. */
  boolean hasBegun() {
    return startTime == null || startTime < System.currentTimeMillis();
  }

  void requireNoEnd() {
    require(endId == null && endTime == null, "Cannot set %s or %s for a stream", END_ID, END_TIME);
  }

  private @Nullable Snapshot end() {
    if (endId != null) {
      Snapshot end = table.snapshot(endId);
      require(
          end != null,
          "Cannot find the end snapshot: %s. It has expired, or is not of %s",
          endId,
          table.name());
      return end;
    }
    for (Snapshot snapshot : SnapshotUtil.currentAncestors(table)) {
      if (endTime == null || snapshot.timestampMillis() <= endTime) {
        return snapshot;
      }
    }
    return null;
  }

  private List<Snapshot> fromStartTo(Snapshot end) {
    if (startTime == null) {
      return between(startId, end);
    }
    for (Snapshot snapshot : SnapshotUtil.ancestorsOf(end.snapshotId(), table::snapshot)) {
      if (snapshot.timestampMillis() <= startTime) {
        return between(snapshot.snapshotId(), end);
      }
    }
    return withoutGap(between(null, end));
  }

  /** The ancestors of {@code end} after {@code start}, or all that are left if that is null. */
  private List<Snapshot> between(@Nullable Long start, Snapshot end) {
    Deque<Snapshot> snapshots = new ArrayDeque<>();
    Long id = end.snapshotId();
    while (id != null && !id.equals(start) && table.snapshot(id) != null) {
      snapshots.addFirst(table.snapshot(id));
      id = snapshots.getFirst().parentId();
    }
    if (start != null && !start.equals(id)) {
      String cause =
          table.snapshot(start) != null && id == null
              ? "It was rolled back, is on another branch, or is newer"
              : "It has expired, was rolled back, or is not of this table";
      throw new IllegalArgumentException(
          "Starting snapshot (exclusive) %s is not a parent ancestor of end snapshot %s of %s. %s. %s"
              .formatted(
                  start, end.snapshotId(), table.name(), cause, remedy(snapshots.getFirst())));
    }
    return List.copyOf(snapshots);
  }

  private List<Snapshot> withoutGap(List<Snapshot> snapshots) {
    if (startsAfterAGap(snapshots)) {
      throw expiredParent(snapshots.get(0));
    }
    return snapshots;
  }

  private boolean startsAfterAGap(List<Snapshot> snapshots) {
    Long parent = snapshots.isEmpty() ? null : snapshots.get(0).parentId();
    return parent != null && table.snapshot(parent) == null;
  }

  private IllegalArgumentException expiredParent(Snapshot oldest) {
    return new IllegalArgumentException(
        "Snapshot %s of %s has expired, so the changes of its child %s cannot be read. %s"
            .formatted(oldest.parentId(), table.name(), oldest.snapshotId(), remedy(oldest)));
  }

  private static String remedy(Snapshot oldest) {
    return "Copy the table as of snapshot %s or a later one, and set %s to that. A stream also needs a new checkpoint"
        .formatted(oldest.snapshotId(), START_ID);
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static void require(boolean condition, String message, Object... values) {
    if (!condition) {
      throw new IllegalArgumentException(message.formatted(values));
    }
  }
}
