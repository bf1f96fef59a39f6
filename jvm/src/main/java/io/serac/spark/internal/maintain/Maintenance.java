package io.serac.spark.internal.maintain;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Runs the steps that a table needs, one after another. Each commits on its own. */
public final class Maintenance {
  private Maintenance() {}

  /** What became of a step. */
  public enum Status {
    DONE,
    PLANNED,
    OVER_LIMIT,
    CONFLICT
  }

  /** A step with the table's figures. {@code after} is null unless the step is done. */
  public record Outcome(
      String step,
      Status status,
      String reason,
      long rewrittenBytes,
      Map<String, Long> before,
      @Nullable Map<String, Long> after) {}

  public static List<Outcome> run(Upkeep table, Request request) {
    List<Outcome> outcomes = new ArrayList<>();
    long bytesLeft = request.maxBytes();
    for (Upkeep.Planner planner : table.planners()) {
      Optional<MaintenanceStep> needed = planner.plan(bytesLeft);
      if (needed.isPresent()) {
        MaintenanceStep step = needed.get();
        Map<String, Long> before = table.figures();
        Status status = attempt(table, step, request);
        Map<String, Long> after = status == Status.DONE ? table.figures() : null;
        outcomes.add(new Outcome(step.name(), status, step.reason(), step.bytes(), before, after));
        bytesLeft -= step.bytes();
      }
    }
    return outcomes;
  }

  private static Status attempt(Upkeep table, MaintenanceStep step, Request request) {
    if (step.work() == null) {
      return Status.OVER_LIMIT;
    } else if (request.dryRun()) {
      return Status.PLANNED;
    }
    try {
      step.work().run();
      return Status.DONE;
    } catch (RuntimeException e) {
      if (ExceptionUtils.getThrowableList(e).stream().noneMatch(table::isConflict)) {
        throw e;
      }
      return Status.CONFLICT;
    }
  }
}
