package io.serac.upstream;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart;

/** Counts the statements with a native scan or write, and those with one left to stock. */
public final class NativeCounter extends SparkListener {
  private static final AtomicInteger NATIVE = new AtomicInteger();
  private static final AtomicInteger STOCK = new AtomicInteger();

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    if (event instanceof SparkListenerSQLExecutionStart start) {
      String plan = start.physicalPlanDescription();
      STOCK.addAndGet(plan.contains("[NotAccelerated") ? 1 : 0);
      if (plan.contains("[Serac]")) {
        save(
            "%d statements ran natively, and %d left a part to stock"
                .formatted(NATIVE.incrementAndGet(), STOCK.get()));
      }
    }
  }

  private static void save(String counts) {
    try {
      Files.writeString(Path.of(System.getProperty("serac.counts")), counts);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
