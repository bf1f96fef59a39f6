package io.serac.bench;

import io.serac.bench.Results.Comparison;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.IcebergBuild;

/**
 * Times whole Spark statements on stock and on a challenger. docs/benchmarks.md gives the method.
 */
public final class StatementBenchmark {
  private StatementBenchmark() {}

  public static void main(String[] arguments) {
    Options options = new Options().parse(arguments);
    List<Workload> workloads = options.workloads();
    try (Runner runner = new Runner(options)) {
      runner.prepare(workloads);
      if (!options.loop.isZero()) {
        workloads.forEach(workload -> runner.loop(workload, options.loop));
      } else if (!options.tablesOnly) {
        print(measure(runner, workloads, options), options);
      }
    }
  }

  private static Map<String, Comparison> measure(
      Runner runner, List<Workload> workloads, Options options) {
    boolean isLocal = options.route == Store.Route.LOCAL;
    String series =
        options.challenger
            + (options.baseline == Engine.STOCK ? "" : "-over-" + options.baseline)
            + (isLocal ? "" : "-" + options.route);
    Map<String, Comparison> results = new LinkedHashMap<>();
    // For its first minute the JVM spends half its time compiling Spark's planner.
    runner.compare(
        Query.trivial(workloads.get(0).table()), options.warmUp.multipliedBy(isLocal ? 5 : 1), 1);
    for (Workload workload : workloads) {
      Pairs pairs = runner.compare(workload, options.warmUp, options.pairs);
      Comparison result = Comparison.of(pairs, runner.cometNodes(), runner.answersMatch(workload));
      results.put(workload.name(), result);
      runner.results().save(series, workload.name(), result);
    }
    if (options.challenger != Engine.SERAC || !isLocal) {
      return results;
    }
    // Last, when Spark's planner is at its warmest and the floor at its lowest.
    List<String> sweep = Sweep.all().stream().map(Workload::name).toList();
    Map<BenchTable, Double> trivial = new HashMap<>();
    for (Workload workload : workloads) {
      if (!sweep.contains(workload.name())) {
        double seconds =
            trivial.computeIfAbsent(
                workload.table(), table -> trivialSeconds(runner, table, options));
        Comparison result =
            Objects.requireNonNull(results.get(workload.name())).withTrivial(seconds);
        results.put(workload.name(), result);
        runner.results().save(series, workload.name(), result);
      }
    }
    return results;
  }

  private static double trivialSeconds(Runner runner, BenchTable table, Options options) {
    Pairs pairs = runner.compare(Query.trivial(table), options.warmUp.dividedBy(5), options.pairs);
    return Math.min(pairs.stock().seconds(), pairs.challenger().seconds());
  }

  private static void print(Map<String, Comparison> results, Options options) {
    System.out.printf(
        "%nScale %s, Spark %s, Iceberg %s, Java %s, %d %s cores. Times are medians in seconds.%n%n",
        options.scale,
        org.apache.spark.package$.MODULE$.SPARK_VERSION(),
        IcebergBuild.version(),
        System.getProperty("java.version"),
        Runtime.getRuntime().availableProcessors(),
        System.getProperty("os.arch"));
    System.out.println(Figures.of(results, options.baseline, options.challenger));
    if (options.route != Store.Route.LOCAL) {
      System.out.printf("%n%s%n", Figures.ofTraffic(results));
    }
    // A peer's wrong answer is a finding, and ours a failure.
    if (options.challenger.hasSerac()
        && !results.values().stream().allMatch(Comparison::answersMatch)) {
      throw new IllegalStateException("Serac's answers differ from stock's");
    }
  }
}
