package io.serac.spark.internal.maintain;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The maintenance of one table, in its format's terms. */
public interface Upkeep {
  /** Decides on one step from the table as it is now. */
  interface Planner {
    Optional<MaintenanceStep> plan(long bytesLeft);
  }

  /** In the order in which to run them. */
  List<Planner> planners();

  /** Counts of what the table has now. */
  Map<String, Long> figures();

  /** Whether {@code error} is how the format refuses a commit that another writer has outdated. */
  boolean isConflict(Throwable error);
}
