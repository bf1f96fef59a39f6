package io.serac.bench;

import static io.serac.bench.Figures.number;
import static io.serac.bench.Figures.spread;

import io.serac.bench.Results.Comparison;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Joins the latest runs in one table, and with no options draws the charts. */
public final class Report {
  private static final Path CHART = Path.of("docs/benchmarks.svg");
  private static final Path TPCH_CHART = Path.of("docs/tpch.svg");

  private Report() {}

  public static void main(String[] arguments) throws IOException {
    Options options = new Options().parse(arguments);
    Results results = new Results(new Store(Store.Route.LOCAL, options.scale).folder());
    Map<String, Comparison> serac = results.load(Engine.SERAC.name(), Comparison.class);
    Map<String, Comparison> comet = results.load(Engine.COMET.name(), Comparison.class);
    Map<String, Double> duckDb = results.load(References.DUCKDB, Double.class);
    Map<String, Double> floor = results.load(References.FLOOR, Double.class);

    MarkdownTable table =
        new MarkdownTable(
            "Workload",
            "Stock",
            "Comet",
            "Serac",
            "Comet's speed-up",
            "Serac's speed-up",
            "Spread",
            "CPU: stock, Comet, Serac",
            "Native in Comet",
            "Trivial",
            "DuckDB",
            "Floor");
    Chart chart = new Chart(List.of(Engine.SERAC, Engine.COMET));
    for (Workload workload : options.workloads()) {
      String name = workload.name();
      Comparison ours = serac.get(name);
      if (ours != null) {
        if (!ours.answersMatch()) {
          throw new IllegalStateException("Serac's answer to " + name + " differed from stock's");
        }
        Optional<Comparison> peer = Optional.ofNullable(comet.get(name));
        table.add(
            "`" + name + "`",
            number(ours.stock().seconds()),
            peer.map(run -> number(run.challenger().seconds())).orElse(""),
            number(ours.challenger().seconds()),
            peer.map(run -> number(run.speedUp()) + (run.answersMatch() ? "x" : "x, wrong"))
                .orElse(""),
            "**" + number(ours.speedUp()) + "x**",
            spread(ours),
            String.join(
                ", ",
                number(ours.stock().cpuSeconds()),
                peer.map(run -> number(run.challenger().cpuSeconds())).orElse("-"),
                number(ours.challenger().cpuSeconds())),
            peer.map(Report::nativeParts).orElse(""),
            number(ours.trivial()),
            number(duckDb.getOrDefault(name, 0.0)),
            number(floor.getOrDefault(name, 0.0)));
        // The conversion is set against another operation, and TPC-H has a chart of its own.
        if (!name.equals("convert") && !name.startsWith(Tpch.PREFIX)) {
          chart.add(
              name,
              ours.speedUp(),
              peer.filter(Comparison::answersMatch).map(Comparison::speedUp).orElse(0.0));
        }
      }
    }
    System.out.println(table);
    if (arguments.length == 0 && !comet.isEmpty()) {
      Files.writeString(CHART, chart.toString());
      Files.writeString(TPCH_CHART, tpchChart(results).toString());
    }
  }

  /** Both together are timed against Comet, so their bar is the product of two speed-ups. */
  private static Chart tpchChart(Results results) {
    Chart chart = new Chart(List.of(Engine.SERAC, Engine.COMET, Engine.BOTH));
    double serac = tpchSpeedUp(results, Engine.SERAC.name());
    double comet = tpchSpeedUp(results, Engine.COMET.name());
    double both = comet * tpchSpeedUp(results, Engine.BOTH + "-over-" + Engine.COMET);
    chart.add("TPC-H over deletion vectors", serac, comet, both);
    return chart;
  }

  private static double tpchSpeedUp(Results results, String series) {
    return Figures.tpchSpeedUp(results.load(series, Comparison.class), Tpch.Format.VECTORS);
  }

  private static String nativeParts(Comparison comet) {
    String parts =
        Stream.of("Scan", "Write")
            .filter(
                part ->
                    comet.nativeNodes().stream()
                        .anyMatch(node -> node.contains("Iceberg") && node.contains(part)))
            .map(part -> part.toLowerCase(Locale.ROOT))
            .collect(Collectors.joining(", "));
    return parts.isEmpty() ? "no" : parts;
  }
}
