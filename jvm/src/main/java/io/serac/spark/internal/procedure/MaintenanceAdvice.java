package io.serac.spark.internal.procedure;

import io.serac.spark.internal.maintain.Thresholds;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/** Works out the table maintenance that the {@code check} procedure suggests. */
final class MaintenanceAdvice {
  private static final int FIRST_FORMAT_WITH_VECTORS = 3;
  private static final int POSITION_DELETES = 1;
  private static final int EQUALITY_DELETES = 2;

  private MaintenanceAdvice() {}

  /**
   * Returns the maintenance that the whole table's deletes call for, or null if none is needed. For
   * a Delta table, Serac must be on, since only a native scan counts deleted rows.
   *
   * @param serac the result of reading the table with Serac on
   */
  static @Nullable String of(PinnedTable table, TimedRead serac) {
    if (table.snapshot() == null) {
      return null;
    } else if (table.isDelta()) {
      TimedRead counted = TimedRead.of(table.rows().select(functions.lit(1)));
      if (counted.reasonForStock().isPresent()) {
        return "unknown, since only a native scan counts deleted rows";
      }
      long deleted = counted.metric("seracDeletedByVectors");
      return manyDeleted(
          deleted, deleted + counted.checksum().rows(), "REORG TABLE ... APPLY (PURGE)");
    }
    long[] files = new long[3];
    long[] records = new long[3];
    String totals =
        "SELECT content, count(*), sum(record_count) FROM %s.files VERSION AS OF %d GROUP BY"
            + " content";
    for (Row kind :
        table.session().sql(totals.formatted(table.name(), table.snapshot())).collectAsList()) {
      files[kind.getInt(0)] = kind.getLong(1);
      records[kind.getInt(0)] = kind.getLong(2);
    }
    return files[EQUALITY_DELETES] > 0
        ? files[EQUALITY_DELETES]
            + " equality delete files: "
            + adviceForEqualityDeletes(table, serac)
        : manyDeleted(records[POSITION_DELETES], records[0], "rewrite_data_files");
  }

  /**
   * Advises converting the deletes where that is possible, and a rewrite otherwise. The conversion
   * needs format version 3 for its deletion vectors, and a table that Serac reads entirely
   * natively, since it has no stock reader to fall back to.
   */
  private static String adviceForEqualityDeletes(PinnedTable table, TimedRead serac) {
    if (serac.reasonForStock().isPresent() || serac.metric("seracStockSplits") > 0) {
      return "run rewrite_data_files";
    }
    return table.icebergFormat() < FIRST_FORMAT_WITH_VECTORS
        ? "run rewrite_data_files, since converting them needs format version 3"
        : "call serac.system.convert_equality_deletes";
  }

  private static @Nullable String manyDeleted(long deleted, long stored, String command) {
    return stored > 0 && deleted >= stored * Thresholds.MANY_DELETED
        ? "%d%% of the stored rows are deleted: run %s".formatted(100 * deleted / stored, command)
        : null;
  }
}
