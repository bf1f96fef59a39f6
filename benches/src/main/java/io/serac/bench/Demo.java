package io.serac.bench;

import java.util.List;

/** A short run of a few workloads on small tables, for a first look at Serac. */
public final class Demo {
  private Demo() {}

  public static void main(String[] arguments) {
    Options options =
        new Options()
            .parse("--scale=0.5", "--pairs=3", "--warm-up=5")
            .parse("--workloads=scan,q6,needle,q6-equality")
            .parse(arguments);
    List<Workload> workloads = options.workloads();
    MarkdownTable table = new MarkdownTable("Query", "Stock", "Serac", "Speed-up", "Answers");
    boolean allMatch = true;

    System.out.println("Starting a local Spark");
    try (Runner runner = new Runner(options)) {
      runner.prepare(workloads);
      for (Workload workload : workloads) {
        Pairs pairs = runner.compare(workload, options.warmUp, options.pairs);
        boolean match = runner.answersMatch(workload);
        allMatch &= match;
        table.add(
            workload.name(),
            "%.2f s".formatted(pairs.stock().seconds()),
            "%.2f s".formatted(pairs.challenger().seconds()),
            "%.1fx".formatted(pairs.speedUp()),
            match ? "match" : "DIFFER");
      }
    }

    System.out.printf(
        "%nTPC-H lineitem at scale %s in Iceberg, with a tenth of its rows deleted:%n%n%s%n",
        options.scale, table);
    if (!allMatch) {
      throw new IllegalStateException("Serac's answers differ from stock's");
    }
  }
}
