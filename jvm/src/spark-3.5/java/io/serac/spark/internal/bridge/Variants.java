package io.serac.spark.internal.bridge;

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;

final class Variants {
  private Variants() {}

  static SpecializedGetters parts(SpecializedGetters row, int ordinal) {
    throw new IllegalStateException("Spark 3.5 has no variant type");
  }
}
