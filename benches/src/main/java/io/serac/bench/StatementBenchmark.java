package io.serac.bench;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.IcebergBuild;

/** Times whole Spark statements with Serac off and on. docs/benchmarks.md gives the method. */
public final class StatementBenchmark {
  private record Result(Workload workload, Pairs pairs, boolean answersMatch) {}

  private StatementBenchmark() {}

  public static void main(String[] arguments) {
    Options options = new Options().parse(arguments);
    List<Workload> workloads = options.workloads();
    try (Runner runner = new Runner(options)) {
      runner.prepare(workloads);
      if (!options.loop.isZero()) {
        workloads.forEach(workload -> runner.loop(workload, options.loop));
      } else if (!options.tablesOnly) {
        measure(runner, workloads, options);
      }
    }
  }

  private static void measure(Runner runner, List<Workload> workloads, Options options) {
    List<Result> results = new ArrayList<>();
    for (Workload workload : workloads) {
      Pairs pairs = runner.compare(workload, options.warmUp, options.pairs);
      results.add(new Result(workload, pairs, runner.answersMatch(workload)));
    }

    // Last, when Spark's planner is at its warmest and the floor at its lowest.
    Map<BenchTable, Double> trivial = new EnumMap<>(BenchTable.class);
    for (Workload workload : workloads) {
      trivial.computeIfAbsent(workload.table(), table -> trivialSeconds(runner, table, options));
    }

    System.out.printf(
        "%nScale %s, Spark %s, Iceberg %s, Java %s, %d %s cores. Times are medians in seconds.%n%n",
        options.scale,
        runner.sparkVersion(),
        IcebergBuild.version(),
        System.getProperty("java.version"),
        Runtime.getRuntime().availableProcessors(),
        System.getProperty("os.arch"));
    System.out.println(report(results, trivial));
    if (options.route != Store.Route.LOCAL) {
      System.out.printf("%n%s%n", traffic(results));
    }

    if (!results.stream().allMatch(Result::answersMatch)) {
      throw new IllegalStateException("Serac's answers differ from stock's");
    }
  }

  private static double trivialSeconds(Runner runner, BenchTable table, Options options) {
    Pairs pairs = runner.compare(Query.trivial(table), options.warmUp.dividedBy(4), options.pairs);
    return Math.min(pairs.stock().seconds(), pairs.serac().seconds());
  }

  private static MarkdownTable traffic(List<Result> results) {
    MarkdownTable table =
        new MarkdownTable("Workload", "Stock requests", "Serac requests", "Stock MB", "Serac MB");
    for (Result result : results) {
      Timing stock = result.pairs().stock();
      Timing serac = result.pairs().serac();
      table.add(
          result.workload().name(),
          "%.0f".formatted(stock.requests()),
          "%.0f".formatted(serac.requests()),
          "%.1f".formatted(stock.megabytes()),
          "%.1f".formatted(serac.megabytes()));
    }
    return table;
  }

  private static MarkdownTable report(List<Result> results, Map<BenchTable, Double> trivial) {
    MarkdownTable table =
        new MarkdownTable(
            "Workload",
            "Stock",
            "Serac",
            "Speed-up",
            "Spread",
            "Stock CPU",
            "Serac CPU",
            "Trivial",
            "Answers");
    for (Result result : results) {
      Pairs pairs = result.pairs();
      table.add(
          result.workload().name(),
          "%.2f".formatted(pairs.stock().seconds()),
          "%.2f".formatted(pairs.serac().seconds()),
          "%.2fx".formatted(pairs.speedUp()),
          "%.2f-%.2f".formatted(pairs.spread().getMin(), pairs.spread().getMax()),
          "%.2f".formatted(pairs.stock().cpuSeconds()),
          "%.2f".formatted(pairs.serac().cpuSeconds()),
          "%.2f".formatted(trivial.get(result.workload().table())),
          result.answersMatch() ? "match" : "DIFFER");
    }
    return table;
  }
}
