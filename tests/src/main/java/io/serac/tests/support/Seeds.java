package io.serac.tests.support;

import java.util.stream.LongStream;

/** The seeds of a suite's rounds, which {@code -Dserac.seed} and {@code -Dserac.rounds} choose. */
public final class Seeds {
  private Seeds() {}

  public static LongStream of(int defaultRounds) {
    long first = Long.getLong("serac.seed", 1);
    return LongStream.range(first, first + Long.getLong("serac.rounds", defaultRounds));
  }

  /** For a suite whose rounds are slow: the routine run on the second Spark line plays only one. */
  public static LongStream ofSlowSuite(int defaultRounds) {
    return of(Boolean.getBoolean("serac.olderLine") ? 1 : defaultRounds);
  }
}
