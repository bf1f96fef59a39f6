package io.serac.spark.internal.plan.report;

import io.serac.spark.internal.bridge.MemoryLimit;
import io.serac.spark.internal.bridge.NativeLibrary;
import io.serac.spark.internal.catalyst.SparkLine;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.error.UnsupportedException;
import org.apache.spark.sql.SparkSession;

/** The line that says which Serac an application has, and with how much memory. */
final class StartupLine {
  private StartupLine() {}

  static String of(SparkSession session) {
    try {
      if (!Setting.ENABLED.in(session)) {
        return "Serac is off, since " + Setting.ENABLED.key() + " is false";
      }
      NativeLibrary.require();
      long budget =
          MemoryLimit.ofExecutors(session.sparkContext().conf(), Setting.MEMORY.in(session));
      return "Serac %s for Spark %s, with %s kernels on the driver and a memory budget of %d MB for each executor"
          .formatted(
              NativeLibrary.version(), SparkLine.SPARK, NativeLibrary.kernels(), budget >> 20);
    } catch (UnsupportedException | IllegalArgumentException e) {
      return "Serac cannot work: " + e.getMessage();
    }
  }
}
