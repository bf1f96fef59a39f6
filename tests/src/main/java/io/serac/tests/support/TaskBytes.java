package io.serac.tests.support;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/** The input and output bytes that Spark records for tasks. */
public final class TaskBytes extends SparkListener {
  private final AtomicLong read = new AtomicLong();
  private final AtomicLong written = new AtomicLong();

  /** Counts the tasks of some statements, which wait for their own events. */
  public Run during(Supplier<Run> statements) {
    Spark.session().sparkContext().addSparkListener(this);
    try {
      return statements.get();
    } finally {
      Spark.session().sparkContext().removeSparkListener(this);
    }
  }

  public long read() {
    return read.get();
  }

  public long written() {
    return written.get();
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd end) {
    if (end.taskMetrics() != null) {
      read.addAndGet(end.taskMetrics().inputMetrics().bytesRead());
      written.addAndGet(end.taskMetrics().outputMetrics().bytesWritten());
    }
  }
}
