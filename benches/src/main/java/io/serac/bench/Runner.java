package io.serac.bench;

import io.serac.bench.Pairs.Pair;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Runs workloads, and fails any run in which the chosen engine did not do the work. */
final class Runner implements AutoCloseable {
  /** A statement this slow varies little, and gets fewer pairs. */
  private static final double SLOW_SECONDS = 10;

  private static final int SLOW_PAIRS = 3;

  private final Engine challenger;
  private final Engine baseline;
  private final Store store;
  private final SparkSession spark;
  private final Warehouse warehouse;
  private final PlanMetrics metrics;

  /** What each write left in its table the first time that it ran, so it need not run again. */
  private final Map<Side, Checksum> outcomes = new HashMap<>();

  private record Side(String workload, Engine engine) {}

  Runner(Options options) {
    store = new Store(options.route, options.scale);
    challenger = options.challenger;
    baseline = options.baseline;
    spark = LocalSpark.start(store, 2, challenger);
    warehouse = new Warehouse(spark, options.scale);
    metrics = PlanMetrics.listenTo(spark);
  }

  /** The scans and writes that Comet ran natively in the last statement. */
  List<String> cometNodes() {
    return metrics
        .nodeNames()
        .filter(name -> name.matches("Comet.*(Scan|Write).*"))
        .map(name -> name.split(" ", 2)[0])
        .distinct()
        .sorted()
        .toList();
  }

  Results results() {
    return new Results(store.folder());
  }

  void prepare(List<Workload> workloads) {
    workloads.stream()
        .flatMap(workload -> workload.tables().stream())
        .distinct()
        .forEach(warehouse::prepare);
  }

  /** Warms both engines up, then alternates them {@code count} times. */
  Pairs compare(Workload workload, Duration warmUp, int count) {
    System.out.printf("%-20s warming up", workload.name());
    Pair warm = warmUp(workload, warmUp);
    int wanted = warm.stock().seconds() > SLOW_SECONDS ? Math.min(count, SLOW_PAIRS) : count;

    System.out.print(", seconds on " + baseline + "/" + challenger + ":");
    List<Pair> pairs = new ArrayList<>();
    while (pairs.size() < wanted) {
      Pair pair = timePair(workload);
      System.out.printf(" %.2f/%.2f", pair.stock().seconds(), pair.challenger().seconds());
      pairs.add(pair);
    }
    System.out.println();
    return new Pairs(pairs);
  }

  /** Whether the engines agree on a workload that has been through {@link #compare}. */
  boolean answersMatch(Workload workload) {
    Checksum stock = answer(workload, Engine.STOCK);
    Checksum other = answer(workload, challenger);
    if (stock.rows() == 0) {
      throw new IllegalStateException(workload.name() + " has no rows to compare at this scale");
    }
    if (!other.equals(stock)) {
      System.out.printf("%s: %s gives %s, stock %s%n", workload.name(), challenger, other, stock);
    }
    return other.equals(stock);
  }

  /** Runs nothing but this workload on the challenger, for a profiler to watch. */
  void loop(Workload workload, Duration duration) {
    System.out.printf("Looping %s in process %d%n", workload.name(), ProcessHandle.current().pid());
    long start = System.nanoTime();
    do {
      Timing timing = time(workload, challenger);
      System.out.printf("%.3f s, CPU %.2f s%n", timing.seconds(), timing.cpuSeconds());
    } while (System.nanoTime() - start < duration.toNanos());
  }

  @Override
  public void close() {
    spark.stop();
  }

  /** Runs pairs until they have taken this long, at least one, and returns the last. */
  private Pair warmUp(Workload workload, Duration duration) {
    Pair pair = timePair(workload);
    for (double spent = pair.seconds();
        spent < duration.toMillis() / 1e3;
        spent += pair.seconds()) {
      pair = timePair(workload);
    }
    return pair;
  }

  private Pair timePair(Workload workload) {
    return new Pair(time(workload, baseline), time(workload, challenger));
  }

  private Timing time(Workload workload, Engine engine) {
    Timing timing = checked(workload, engine, () -> store.time(() -> workload.run(spark)));
    if (workload instanceof Write write) {
      outcomes.computeIfAbsent(new Side(write.name(), engine), side -> write.outcome(spark));
    }
    workload.tables().forEach(warehouse::prepare);
    return timing;
  }

  private Checksum answer(Workload workload, Engine engine) {
    // Comet's rows need not be padded as Spark's are.
    Function<Dataset<Row>, Checksum> digest =
        challenger.hasComet() ? Checksum::of : Checksum::ofBytes;
    if (workload instanceof Changes changes) {
      return checked(changes, engine, () -> Checksum.of(changes.netRows(spark)));
    }
    if (workload instanceof Query query) {
      return checked(query, engine, () -> digest.apply(spark.sql(query.sql())));
    }
    Side side = new Side(workload.name(), engine);
    if (!outcomes.containsKey(side)) {
      // Stock has not run the write if the baseline is another engine.
      time(workload, engine);
    }
    return Objects.requireNonNull(outcomes.get(side));
  }

  private <T> T checked(Workload workload, Engine engine, Supplier<T> statement) {
    Map<String, String> settings = Map.of();
    if (workload instanceof Write write) {
      Engine.STOCK.select(spark);
      write.command().setUp(spark);
      settings = engine == Engine.STOCK ? write.stockSettings() : Map.of();
    }
    engine.select(spark);
    settings.forEach(spark.conf()::set);
    metrics.reset();
    T result = statement.get();
    settings.keySet().forEach(spark.conf()::unset);
    requireWorkDoneBy(engine, workload);
    return result;
  }

  private void requireWorkDoneBy(Engine engine, Workload workload) {
    if (!engine.hasComet() && !cometNodes().isEmpty()) {
      throw new IllegalStateException(workload.name() + " ran on Comet, and not on " + engine);
    } else if (engine == Engine.COMET && workload.name().equals("scan") && cometNodes().isEmpty()) {
      throw new IllegalStateException("Comet has turned itself off");
    } else if (engine == Engine.BOTH
        && workload.name().equals("tpch-3")
        && metrics.total("seracRowsToComet") == 0) {
      throw new IllegalStateException("Serac handed Comet no batch");
    }
    if (workload instanceof Write write && write.command() instanceof Conversion) {
      // It runs outside any SQL plan, and checks its own result.
      return;
    }
    engine.requireRan(
        workload.name(), metrics.total("seracSplits"), metrics.total("seracStockSplits"));
    if (engine == Engine.SERAC
        && workload instanceof Query
        && workload.table().hasDeleteFiles()
        && metrics.total("seracDeleteFilesRead") == 0) {
      throw new IllegalStateException(
          workload.name() + " read no delete file: a cache carried them over from an earlier run");
    }
    if (workload instanceof Write write) {
      for (String metric : write.output().metrics()) {
        engine.requireWrote(write.name(), metric, metrics.total(metric));
      }
    }
  }
}
