package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.config.Settings;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * What the driver sends to each task of a native write.
 *
 * @param data null for a DELETE
 * @param deleteColumns null unless Serac writes the deletes. Iceberg's own writer then takes any
 * @param positionFiles null unless Serac writes them as position delete files, and not as vectors
 */
record WritePlan(
    String queryId,
    Settings settings,
    @Nullable DataPlan data,
    @Nullable DeleteColumns deleteColumns,
    @Nullable PositionFilePlan positionFiles)
    implements Serializable {

  boolean writesVectors() {
    return deleteColumns != null && positionFiles == null;
  }

  /**
   * Whether deletes arrive as bitmaps, which only a DELETE's can. They do not with {@code
   * retryOnStock}, since a retry may use Iceberg's writer, which accepts only one position per row.
   */
  boolean expectsBitmaps() {
    return data == null && !settings.retryOnStock();
  }
}
