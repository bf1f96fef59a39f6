package io.serac.spark.internal.maintain;

import io.serac.spark.internal.maintain.MaintenanceStep.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Runs the steps that a table needs, one after another. Each commits on its own. */
public final class Maintenance {
  /**
   * A rewrite can leave small files of its own, as when it moves rows into a newer partitioning. It
   * is repeated for those, but only so often, since another writer may keep adding more.
   */
  private static final int MAX_ROUNDS = 3;

  private Maintenance() {}

  /** What became of a step. */
  public enum Status {
    DONE,
    PLANNED,
    OVER_LIMIT,
    REFUSED,
    CONFLICT
  }

  /** A step with the table's figures. {@code after} is null unless the step is done. */
  public record Outcome(
      String step,
      Status status,
      String reason,
      long rewrittenBytes,
      Map<String, Long> before,
      @Nullable Map<String, Long> after) {
    private boolean rewroteFiles() {
      return rewrittenBytes > 0 && after != null && !after.equals(before);
    }
  }

  public static List<Outcome> run(Upkeep table, Request request) {
    List<Outcome> outcomes = new ArrayList<>();
    long bytesLeft = request.maxBytes();
    for (Upkeep.Planner planner : table.planners()) {
      for (int round = 0; round < MAX_ROUNDS; round++) {
        Optional<MaintenanceStep> needed = planner.plan(bytesLeft);
        if (needed.isEmpty()) {
          break;
        }
        Outcome outcome = outcomeOf(needed.get(), table, request);
        outcomes.add(outcome);
        bytesLeft -= outcome.rewrittenBytes();
        if (needed.get().extent() != Extent.ALL || !outcome.rewroteFiles()) {
          break;
        }
      }
    }
    return outcomes;
  }

  private static Outcome outcomeOf(MaintenanceStep step, Upkeep table, Request request) {
    Map<String, Long> before = table.figures();
    Status status = attempt(table, step, request);
    Map<String, Long> after = status == Status.DONE ? table.figures() : null;
    return new Outcome(step.name(), status, step.reason(), step.bytes(), before, after);
  }

  private static Status attempt(Upkeep table, MaintenanceStep step, Request request) {
    if (step.extent() == Extent.NONE_WITHIN_LIMIT) {
      return Status.OVER_LIMIT;
    } else if (step.extent() == Extent.REFUSED) {
      return Status.REFUSED;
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
