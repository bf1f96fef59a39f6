package io.serac.spark.internal.spec;

import java.util.List;

/** The sending side of a shuffle. */
public record ShuffleSpec(KeyedSpec rows, Distribution distribution) {

  /** The rule that gives a row its shuffle partition. */
  public sealed interface Distribution {
    /** Spark's hash of the keys, modulo {@code partitions}. */
    record Hash(int partitions) implements Distribution {}

    /** The number of these ascending keys of a {@link KeySample} that are less than the row's. */
    record Range(List<Bytes> bounds) implements Distribution {}
  }
}
