package io.serac.spark.internal.bridge;

import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.Utils;

/**
 * Gives access to the Spark task that the current thread runs, if any. The native memory budget
 * also calls this class, through JNI.
 */
public final class CurrentTask {
  private CurrentTask() {}

  /**
   * The task attempt's id. A thread outside any task counts as its own task, with a negative id.
   */
  static long id() {
    TaskContext task = TaskContext.get();
    return task == null ? -Thread.currentThread().getId() : task.taskAttemptId();
  }

  /**
   * Runs {@code free} when the task ends. That frees native memory even if the object that owns it
   * was never handed to Spark to be closed.
   */
  public static void atEnd(Runnable free) {
    TaskContext task = TaskContext.get();
    if (task != null) {
      task.addTaskCompletionListener((TaskCompletionListener) ended -> free.run());
    }
  }

  static void failIfKilled() {
    TaskContext task = TaskContext.get();
    if (task != null) {
      task.killTaskIfInterrupted();
    }
  }

  static String localFolder() {
    return Utils.getLocalDir(SparkEnv.get().conf());
  }
}
