package io.serac.spark.internal.bridge;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;

/** The executor's budget for native memory. */
public final class NativeMemory {
  private static final Pattern LOCAL_THREADS = Pattern.compile("local\\[(\\d+)");

  static {
    NativeLibrary.require();
  }

  private NativeMemory() {}

  /**
   * Sets the budget to {@code bytes}, or to the default if that is zero. Every reader and writer
   * calls this as it starts.
   */
  public static void limitTo(long bytes) {
    SparkConf conf = SparkEnv.get().conf();
    int slots = Math.max(1, cores(conf) / conf.getInt("spark.task.cpus", 1));
    TaskContext task = TaskContext.get();
    long limit = MemoryLimit.of(conf, bytes, Runtime.getRuntime().maxMemory());
    if (!MemoryLimit.isFromOffHeapPool(conf)) {
      configure(limit, slots, slots);
    } else if (task != null) {
      OffHeapLease.take(task, limit / slots, (leased, tasks) -> configure(leased, tasks, slots));
    }
  }

  /**
   * The executor's number of cores, as Spark counts them. Unless configured, that is one, except
   * with a local or standalone master.
   */
  private static int cores(SparkConf conf) {
    String master = conf.get("spark.master", "");
    Matcher threads = LOCAL_THREADS.matcher(master);
    if (threads.lookingAt()) {
      return Integer.parseInt(threads.group(1));
    }
    boolean usesAllCores = master.startsWith("local[*") || master.startsWith("spark:");
    return conf.getInt(
        "spark.executor.cores", usesAllCores ? Runtime.getRuntime().availableProcessors() : 1);
  }

  private static native void configure(long limit, int tasks, int cores);

  /** Throws {@link UnsupportedException} if the budget is too small for any native work. */
  static native void requireMinimum();

  /** The budget that the latest task set. */
  public static native long limitBytes();

  /**
   * Makes the library count its allocations and frees, starting from zero. Counting slows it a
   * little, so only tests and benchmarks turn it on. zstd's contexts come from C's allocator, and
   * are not counted.
   */
  public static native void startCounting();

  /** The bytes allocated less those freed, since {@link #startCounting}. */
  public static native long allocatedBytes();

  /** The highest value that {@link #allocatedBytes} has reached. */
  public static native long peakAllocatedBytes();

  /** The bytes that running tasks hold. */
  public static native long reservedBytes();

  /** The most bytes that have been reserved at once, by tasks and for the data that they share. */
  public static native long peakBytes();

  /** The bytes of decoded deletes that tasks share. */
  public static native long cachedBytes();

  /** The readers that are not yet closed. */
  public static native long openReaders();

  /** The batches that are not yet freed. */
  public static native long openBatches();

  /** The writers that are not yet closed. */
  public static native long openWriters();
}
