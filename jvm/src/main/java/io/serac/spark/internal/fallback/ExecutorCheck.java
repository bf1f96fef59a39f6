package io.serac.spark.internal.fallback;

import io.serac.spark.internal.bridge.NativeLibrary;
import io.serac.spark.internal.catalyst.SparkJobs;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.error.UnsupportedException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;

/**
 * Finds out whether executors can do native work. Most of that falls back within its task. But
 * stock cannot read the pieces of a shuffle or bitmaps of positions, so their planner has to know.
 */
public final class ExecutorCheck {
  private static final long MIN_MEMORY = 1 << 20;

  /** For each application, why the library did not load, or nothing if it did. */
  private static final Map<SparkContext, List<String>> FAILURES =
      Collections.synchronizedMap(new WeakHashMap<>());

  private ExecutorCheck() {}

  /** Throws {@link UnsupportedException} if they cannot. The first call runs one task. */
  @SuppressWarnings("serial") // the lambda calls a private method, which holds no secret
  public static void require(SparkSession session) {
    if (Setting.RETRY_ON_STOCK.in(session)) {
      throw new UnsupportedException("stock could not retry a task that reads batches or bitmaps");
    }
    long memory = Setting.MEMORY.in(session);
    if (memory > 0 && memory < MIN_MEMORY) {
      throw new UnsupportedException(Setting.MEMORY.key() + " is less than 1m");
    }
    SparkContext application = session.sparkContext();
    List<String> failures = application.isLocal() ? List.of() : FAILURES.get(application);
    if (failures == null) {
      failures = SparkJobs.run(session, List.of(0), input -> loadFailures());
      FAILURES.put(application, failures);
    }
    if (!failures.isEmpty()) {
      throw new UnsupportedException("on an executor, " + failures.get(0));
    }
  }

  private static List<String> loadFailures() {
    try {
      NativeLibrary.require();
      return List.of();
    } catch (UnsupportedException e) {
      return List.of(e.reason());
    }
  }
}
