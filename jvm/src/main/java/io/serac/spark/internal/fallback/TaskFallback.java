package io.serac.spark.internal.fallback;

import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports work that an executor leaves to stock, although the plan shows it as native. */
public final class TaskFallback {
  private static final Logger LOG = LoggerFactory.getLogger(TaskFallback.class);

  /**
   * How many logged warnings are remembered. This is far more than the number of stages that an
   * executor runs at once.
   */
  private static final int REMEMBERED = 1000;

  private record WarningKey(String application, int stage, String work) {}

  private static final Set<WarningKey> WARNED =
      Collections.synchronizedSet(
          Collections.newSetFromMap(
              new LinkedHashMap<>() {
                @Override
                protected boolean removeEldestEntry(Map.Entry<WarningKey, Boolean> eldest) {
                  return size() > REMEMBERED;
                }
              }));

  private TaskFallback() {}

  /** Leaves one split to the stock reader, unless strict mode forbids it. */
  public static void ofRead(
      Settings settings, Report report, String table, String file, UnsupportedException refusal) {
    settings.allowFallback("the read of " + file, refusal);
    // Without the name of its file, one cause takes one line.
    report.add(new Report.Entry(table, "read a split", refusal.reason().replace(file + ": ", "")));
    warn("splits of " + table, refusal);
  }

  /** Leaves one task's write to the stock writer, unless strict mode forbids it. */
  public static void ofWrite(
      Settings settings, Report report, String table, UnsupportedException refusal) {
    settings.allowFallback("the write to " + table, refusal);
    report.add(new Report.Entry(table, "write a task's files", refusal.reason()));
    warn("tasks' writes to " + table, refusal);
  }

  /** Logs one warning for this {@code work} in this stage, however many of its tasks fall back. */
  private static void warn(String work, UnsupportedException refusal) {
    TaskContext task = TaskContext.get();
    String application = SparkEnv.get().conf().get("spark.app.id", "");
    if (WARNED.add(new WarningKey(application, task == null ? -1 : task.stageId(), work))) {
      LOG.warn("Serac leaves {} to stock: {}", work, refusal.reason());
    }
  }
}
