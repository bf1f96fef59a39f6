package io.serac.bench;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** The timed runs of one workload. Ratios are taken within a pair, where drift affects both. */
record Pairs(List<Pair> pairs) {
  /** A run on stock and the challenger's run that followed it. */
  record Pair(Timing stock, Timing challenger) {
    double speedUp() {
      return stock.seconds() / challenger.seconds();
    }

    double seconds() {
      return stock.seconds() + challenger.seconds();
    }
  }

  double speedUp() {
    return median(Pair::speedUp);
  }

  DoubleSummaryStatistics spread() {
    return pairs.stream().mapToDouble(Pair::speedUp).summaryStatistics();
  }

  Timing stock() {
    return medians(Pair::stock);
  }

  Timing challenger() {
    return medians(Pair::challenger);
  }

  private Timing medians(Function<Pair, Timing> side) {
    return new Timing(
        median(pair -> side.apply(pair).seconds()),
        median(pair -> side.apply(pair).cpuSeconds()),
        median(pair -> side.apply(pair).requests()),
        median(pair -> side.apply(pair).megabytes()));
  }

  private double median(ToDoubleFunction<Pair> measure) {
    double[] sorted = pairs.stream().mapToDouble(measure).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
