package io.serac.bench;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * The command line of the statement benchmark and the demo. A later option overrides an earlier.
 */
final class Options {
  double scale = 2;
  int pairs = 5;
  Duration warmUp = Duration.ofSeconds(10);
  Duration loop = Duration.ZERO;
  boolean tablesOnly;
  Engine challenger = Engine.SERAC;
  Engine baseline = Engine.STOCK;
  Store.Route route = Store.Route.LOCAL;
  private String workloads = "all";

  Options parse(String... arguments) {
    for (String argument : arguments) {
      String[] parts = argument.split("=", 2);
      String value = parts.length == 2 ? parts[1] : "";
      switch (parts[0]) {
        case "--scale" -> scale = Double.parseDouble(value);
        case "--workloads" -> workloads = value;
        case "--pairs" -> pairs = Integer.parseInt(value);
        case "--warm-up" -> warmUp = Duration.ofSeconds(Long.parseLong(value));
        case "--loop" -> loop = Duration.ofSeconds(Long.parseLong(value));
        case "--store" -> route = Store.Route.valueOf(value.toUpperCase(Locale.ROOT));
        case "--engine" -> challenger = Engine.valueOf(value.toUpperCase(Locale.ROOT));
        case "--baseline" -> baseline = Engine.valueOf(value.toUpperCase(Locale.ROOT));
        case "--tables-only" -> tablesOnly = true;
        default ->
            throw new IllegalArgumentException(
                "Unknown option " + argument + "; docs/benchmarks.md lists them");
      }
    }
    if (scale <= 0 || pairs <= 0) {
      throw new IllegalArgumentException(
          "The scale and the pairs must be positive, not " + scale + " and " + pairs);
    }
    return this;
  }

  List<Workload> workloads() {
    return Arrays.stream(workloads.split(","))
        .flatMap(name -> Workloads.named(name, scale).stream())
        .toList();
  }
}
