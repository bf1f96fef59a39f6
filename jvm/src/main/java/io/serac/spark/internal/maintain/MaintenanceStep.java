package io.serac.spark.internal.maintain;

import java.util.Optional;

/**
 * A piece of maintenance that a table needs.
 *
 * @param bytes those of the data files that it rewrites
 */
public record MaintenanceStep(
    String name, String reason, long bytes, Extent extent, Runnable work) {
  /** How much of what is needed the step may do. */
  public enum Extent {
    ALL,
    PART_WITHIN_LIMIT,
    NONE_WITHIN_LIMIT,
    REFUSED
  }

  /** A step that rewrites no data file. */
  public static Optional<MaintenanceStep> ofMetadata(String name, String reason, Runnable work) {
    return Optional.of(new MaintenanceStep(name, reason, 0, Extent.ALL, work));
  }

  /** A step that the table's settings forbid, or would make unsafe. */
  public static Optional<MaintenanceStep> refused(String name, String reason) {
    return Optional.of(new MaintenanceStep(name, reason, 0, Extent.REFUSED, () -> {}));
  }

  /** A rewrite of {@code bytes}, which leaves {@code laterBytes} more for another run. */
  public static Optional<MaintenanceStep> ofRewrite(
      String name, String reason, long bytes, long laterBytes, Runnable work) {
    if (laterBytes == 0) {
      return Optional.of(new MaintenanceStep(name, reason, bytes, Extent.ALL, work))
          .filter(unused -> bytes > 0);
    }
    String limited = reason + ". The limit leaves " + laterBytes + " bytes for later";
    Extent extent = bytes == 0 ? Extent.NONE_WITHIN_LIMIT : Extent.PART_WITHIN_LIMIT;
    return Optional.of(new MaintenanceStep(name, limited, bytes, extent, work));
  }
}
