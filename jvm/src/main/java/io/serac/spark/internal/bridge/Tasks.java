package io.serac.spark.internal.bridge;

import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;

/** The Spark task that this thread runs, if it runs one. */
final class Tasks {
  private Tasks() {}

  /** Frees native memory even if its owner was never handed to Spark, and so is never closed. */
  static void atEnd(Runnable free) {
    TaskContext task = TaskContext.get();
    if (task != null) {
      task.addTaskCompletionListener((TaskCompletionListener) ended -> free.run());
    }
  }
}
