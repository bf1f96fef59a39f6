package io.serac.upstream;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.scheduler.AccumulableInfo;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import scala.jdk.javaapi.CollectionConverters;

/** Sums what the tasks did natively, and what they left to stock. */
public final class NativeCounter extends SparkListener {
  /** Accumulators go by the descriptions of Serac's metrics. */
  private static final String COUNTED = ".* (natively|left to stock|left to the stock writer)";

  private static final Map<String, Long> TOTALS = new TreeMap<>();

  @Override
  public void onTaskEnd(SparkListenerTaskEnd task) {
    for (AccumulableInfo metric : CollectionConverters.asJava(task.taskInfo().accumulables())) {
      if (metric.name().exists(name -> name.matches(COUNTED)) && metric.update().isDefined()) {
        add(metric.name().get(), Long.parseLong(metric.update().get().toString()));
      }
    }
  }

  private static synchronized void add(String name, long count) {
    if (count == 0) {
      return;
    }
    TOTALS.merge(name, count, Long::sum);
    try {
      Files.writeString(Path.of(System.getProperty("serac.counts")), TOTALS.toString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
