package io.serac.spark.internal.maintain;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A piece of maintenance that a table needs.
 *
 * @param bytes those of the data files that it rewrites
 * @param work null if none of it fits into the limit on bytes
 */
public record MaintenanceStep(String name, String reason, long bytes, @Nullable Runnable work) {
  /** A step that rewrites no data file. */
  public static Optional<MaintenanceStep> ofMetadata(String name, String reason, Runnable work) {
    return Optional.of(new MaintenanceStep(name, reason, 0, work));
  }

  /** A rewrite of {@code bytes}, which leaves {@code laterBytes} more for another run. */
  public static Optional<MaintenanceStep> ofRewrite(
      String name, String reason, long bytes, long laterBytes, Runnable work) {
    if (bytes + laterBytes == 0) {
      return Optional.empty();
    }
    String rest = laterBytes == 0 ? "" : ". The limit leaves " + laterBytes + " bytes for later";
    return Optional.of(new MaintenanceStep(name, reason + rest, bytes, bytes == 0 ? null : work));
  }
}
