package io.serac.bench;

import io.serac.bench.Results.Comparison;
import java.util.Locale;
import java.util.Map;

/** The figures of one run, as text. */
final class Figures {
  private Figures() {}

  static MarkdownTable of(Map<String, Comparison> results, Engine baseline, Engine challenger) {
    String name = challenger.title();
    MarkdownTable table =
        new MarkdownTable(
            "Workload",
            baseline.title(),
            name,
            "Speed-up",
            "Spread",
            baseline.title() + " CPU",
            name + " CPU",
            "Trivial",
            "Answers");
    results.forEach(
        (workload, result) ->
            table.add(
                workload,
                number(result.stock().seconds()),
                number(result.challenger().seconds()),
                number(result.speedUp()) + "x",
                spread(result),
                number(result.stock().cpuSeconds()),
                number(result.challenger().cpuSeconds()),
                number(result.trivial()),
                result.answersMatch() ? "match" : "DIFFER"));
    for (Tpch.Format format : Tpch.Format.values()) {
      double mean = tpchSpeedUp(results, format);
      if (mean > 0) {
        table.add(
            format.group() + ", geometric mean", "", "", number(mean) + "x", "", "", "", "", "");
      }
    }
    return table;
  }

  /** The geometric mean of the speed-ups of the TPC-H queries, or zero unless all were measured. */
  static double tpchSpeedUp(Map<String, Comparison> results, Tpch.Format format) {
    var logarithms =
        results.entrySet().stream()
            .filter(result -> result.getKey().startsWith(format.group()))
            .mapToDouble(result -> Math.log(result.getValue().speedUp()))
            .summaryStatistics();
    return logarithms.getCount() == Tpch.QUERIES ? Math.exp(logarithms.getAverage()) : 0;
  }

  static MarkdownTable ofTraffic(Map<String, Comparison> results) {
    MarkdownTable table =
        new MarkdownTable("Workload", "Stock requests", "Serac requests", "Stock MB", "Serac MB");
    results.forEach(
        (workload, result) ->
            table.add(
                workload,
                "%.0f".formatted(result.stock().requests()),
                "%.0f".formatted(result.challenger().requests()),
                "%.1f".formatted(result.stock().megabytes()),
                "%.1f".formatted(result.challenger().megabytes())));
    return table;
  }

  static String spread(Comparison result) {
    return number(result.lowest()) + "-" + number(result.highest());
  }

  /** Zero stands for a figure that was not measured. */
  static String number(double value) {
    return value == 0 ? "" : String.format(Locale.ROOT, value < 10 ? "%.2f" : "%.1f", value);
  }
}
