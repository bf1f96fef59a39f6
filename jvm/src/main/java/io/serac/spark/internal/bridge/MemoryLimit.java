package io.serac.spark.internal.bridge;

import org.apache.spark.SparkConf;
import org.apache.spark.network.util.ByteUnit;
import org.apache.spark.network.util.JavaUtils;

/** Works out an executor's budget for native memory from Spark's settings. */
public final class MemoryLimit {
  private static final long MIN_OVERHEAD = 384L << 20;

  private MemoryLimit() {}

  /** The budget as the driver foresees it. {@code wanted} is zero for the default. */
  public static long ofExecutors(SparkConf conf, long wanted) {
    boolean isLocal = conf.get("spark.master", "").matches("local(\\[.*)?");
    long heap =
        isLocal
            ? Runtime.getRuntime().maxMemory()
            : megabytes(conf.get("spark.executor.memory", "1g"));
    return of(conf, wanted, heap);
  }

  static long of(SparkConf conf, long wanted, long heap) {
    if (!isFromOffHeapPool(conf)) {
      return wanted > 0 ? wanted : overhead(conf, heap) / 2;
    }
    long pool = conf.getSizeAsBytes("spark.memory.offHeap.size");
    // A lease never spills, so leave enough of the pool for Spark's own operators.
    return wanted > 0 ? Math.min(wanted, pool / 2) : pool / 4;
  }

  static boolean isFromOffHeapPool(SparkConf conf) {
    return conf.getBoolean("spark.memory.offHeap.enabled", false);
  }

  private static long overhead(SparkConf conf, long heap) {
    if (conf.contains("spark.executor.memoryOverhead")) {
      return megabytes(conf.get("spark.executor.memoryOverhead"));
    }
    double factor = conf.getDouble("spark.executor.memoryOverheadFactor", 0.1);
    return Math.max(MIN_OVERHEAD, (long) (heap * factor));
  }

  /** Parses a size whose unit, if it names none, is a megabyte, and returns it in bytes. */
  private static long megabytes(String size) {
    return JavaUtils.byteStringAs(size.trim(), ByteUnit.MiB) << 20;
  }
}
