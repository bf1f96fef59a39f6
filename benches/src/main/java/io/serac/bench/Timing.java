package io.serac.bench;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/**
 * Elapsed seconds; CPU seconds of the whole process, with native threads, GC and JIT; and the
 * traffic to an object store.
 */
record Timing(double seconds, double cpuSeconds, double requests, double megabytes) {
  private static final OperatingSystemMXBean SYSTEM =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

  static Timing of(Runnable work) {
    long cpuStart = SYSTEM.getProcessCpuTime();
    long start = System.nanoTime();
    work.run();
    long nanos = System.nanoTime() - start;
    return new Timing(nanos / 1e9, (SYSTEM.getProcessCpuTime() - cpuStart) / 1e9, 0, 0);
  }
}
