package io.serac.spark.internal.iceberg.changes;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.spark.sql.connector.read.streaming.CompositeReadLimit;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;
import org.apache.spark.sql.connector.read.streaming.ReadMaxFiles;
import org.apache.spark.sql.connector.read.streaming.ReadMaxRows;

/** The most files and rows that a micro-batch may change. It still takes at least one commit. */
record RateLimit(long files, long rows) {
  private static final RateLimit NONE = new RateLimit(Long.MAX_VALUE, Long.MAX_VALUE);

  static RateLimit of(ReadLimit limit) {
    if (limit instanceof CompositeReadLimit all) {
      return Arrays.stream(all.getReadLimits())
          .map(RateLimit::of)
          .reduce(
              NONE,
              (one, other) ->
                  new RateLimit(Math.min(one.files, other.files), Math.min(one.rows, other.rows)));
    }
    return new RateLimit(
        limit instanceof ReadMaxFiles most ? most.maxFiles() : Long.MAX_VALUE,
        limit instanceof ReadMaxRows most ? most.maxRows() : Long.MAX_VALUE);
  }

  /** The first of {@code pending} that fit in one micro-batch, by the counts in their summaries. */
  List<Snapshot> take(List<Snapshot> pending) {
    long changedFiles = 0;
    long changedRows = 0;
    boolean hasCommit = false;
    for (int index = 0; index < pending.size(); index++) {
      Snapshot next = pending.get(index);
      if (!Commit.changesRows(next)) {
        continue;
      }
      // A new deletion vector repeats the positions of the one that it replaces.
      long newPositions =
          sum(next, "added-position-deletes") - sum(next, "removed-position-deletes");
      changedFiles += sum(next, "added-data-files", "deleted-data-files", "added-delete-files");
      changedRows +=
          sum(next, "added-records", "deleted-records", "added-equality-deletes")
              + Math.max(0, newPositions);
      if (hasCommit && (changedFiles > files || changedRows > rows)) {
        return pending.subList(0, index);
      }
      hasCommit = true;
    }
    return pending;
  }

  private static long sum(Snapshot snapshot, String... keys) {
    Map<String, String> summary = Objects.requireNonNullElse(snapshot.summary(), Map.of());
    return Arrays.stream(keys).mapToLong(key -> PropertyUtil.propertyAsLong(summary, key, 0)).sum();
  }
}
