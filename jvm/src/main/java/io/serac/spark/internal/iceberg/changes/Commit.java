package io.serac.spark.internal.iceberg.changes;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;

/** A snapshot that may have changed rows, with its {@code _change_ordinal}. */
record Commit(Snapshot snapshot, int ordinal) {
  /** Compaction and the like commit a {@code replace}, which promises to keep the table's rows. */
  static boolean changesRows(Snapshot snapshot) {
    return !DataOperations.REPLACE.equals(snapshot.operation());
  }

  /** Numbers those of {@code snapshots} that may have changed rows. */
  static List<Commit> numbered(List<Snapshot> snapshots, int firstOrdinal) {
    List<Snapshot> changing = snapshots.stream().filter(Commit::changesRows).toList();
    return IntStream.range(0, changing.size())
        .mapToObj(index -> new Commit(changing.get(index), firstOrdinal + index))
        .toList();
  }
}
