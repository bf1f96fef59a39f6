package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.fallback.Report;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * What the driver sends to each task of a native write.
 *
 * @param data null for a DELETE
 * @param deleteColumns null unless Serac writes the deletes. Iceberg's own writer then takes any
 * @param positionFiles null unless Serac writes them as position delete files, and not as vectors
 * @param expectsBitmaps whether a deleting row holds a bitmap of positions instead of one
 */
record WritePlan(
    String queryId,
    Settings settings,
    Report report,
    @Nullable DataPlan data,
    @Nullable DeleteColumns deleteColumns,
    @Nullable PositionFilePlan positionFiles,
    boolean expectsBitmaps)
    implements Serializable {

  boolean writesVectors() {
    return deleteColumns != null && positionFiles == null;
  }

  WritePlan withBitmaps() {
    return new WritePlan(queryId, settings, report, data, deleteColumns, positionFiles, true);
  }
}
