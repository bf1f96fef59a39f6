package io.serac.bench;

import io.serac.bench.Pairs.Pair;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;

/** Runs workloads, and fails any run in which the chosen engine did not do the work. */
final class Runner implements AutoCloseable {
  /** A statement this slow varies little, and gets fewer pairs. */
  private static final double SLOW_SECONDS = 10;

  private static final int SLOW_PAIRS = 3;

  private final SparkSession spark;
  private final Warehouse warehouse;
  private final ScanMetrics metrics;

  Runner(double scale) {
    spark = LocalSpark.start(scale);
    warehouse = new Warehouse(spark, scale);
    metrics = ScanMetrics.listenTo(spark);
  }

  String sparkVersion() {
    return spark.version();
  }

  void prepare(List<Workload> workloads) {
    workloads.stream().map(Workload::table).distinct().forEach(warehouse::prepare);
  }

  /** Warms both engines up, then alternates them {@code count} times. */
  Pairs compare(Workload workload, Duration warmUp, int count) {
    System.out.printf("%-20s warming up", workload.name());
    Pair warm = repeat(warmUp, () -> timePair(workload));
    int wanted = warm.stock().seconds() > SLOW_SECONDS ? Math.min(count, SLOW_PAIRS) : count;

    System.out.print(", stock/Serac seconds:");
    List<Pair> pairs = new ArrayList<>();
    while (pairs.size() < wanted) {
      Pair pair = timePair(workload);
      System.out.printf(" %.2f/%.2f", pair.stock().seconds(), pair.serac().seconds());
      pairs.add(pair);
    }
    System.out.println();
    return new Pairs(pairs);
  }

  boolean answersMatch(Workload workload) {
    Checksum stock = checked(workload, Engine.STOCK, () -> workload.answer(spark));
    Checksum serac = checked(workload, Engine.SERAC, () -> workload.answer(spark));
    if (stock.rows() == 0) {
      throw new IllegalStateException(workload.name() + " has no rows to compare at this scale");
    }
    if (!serac.equals(stock)) {
      System.out.printf("%s: Serac gives %s, stock %s%n", workload.name(), serac, stock);
    }
    return serac.equals(stock);
  }

  /** Runs nothing but this workload on Serac, for a profiler to watch. */
  void loop(Workload workload, Duration duration) {
    System.out.printf("Looping %s in process %d%n", workload.name(), ProcessHandle.current().pid());
    repeat(
        duration,
        () -> {
          Timing timing = time(workload, Engine.SERAC);
          System.out.printf("%.3f s, CPU %.2f s%n", timing.seconds(), timing.cpuSeconds());
          return timing;
        });
  }

  @Override
  public void close() {
    spark.stop();
  }

  /** Runs the step at least once, and returns its last result. */
  private static <T> T repeat(Duration duration, Supplier<T> step) {
    long start = System.nanoTime();
    T result;
    do {
      result = step.get();
    } while (System.nanoTime() - start < duration.toNanos());
    return result;
  }

  private Pair timePair(Workload workload) {
    return new Pair(time(workload, Engine.STOCK), time(workload, Engine.SERAC));
  }

  private Timing time(Workload workload, Engine engine) {
    return checked(workload, engine, () -> Timing.of(() -> workload.run(spark)));
  }

  private <T> T checked(Workload workload, Engine engine, Supplier<T> statement) {
    engine.select(spark);
    metrics.reset();
    T result = statement.get();
    requireWorkDoneBy(engine, workload);
    warehouse.prepare(workload.table());
    return result;
  }

  private void requireWorkDoneBy(Engine engine, Workload workload) {
    engine.requireRan(
        workload.name(), metrics.total("seracSplits"), metrics.total("seracStockSplits"));
    if (engine == Engine.SERAC
        && workload.table().hasDeleteFiles()
        && metrics.total("seracDeleteFilesRead") == 0) {
      throw new IllegalStateException(
          workload.name() + " read no delete file: a cache carried them over from an earlier run");
    }
  }
}
