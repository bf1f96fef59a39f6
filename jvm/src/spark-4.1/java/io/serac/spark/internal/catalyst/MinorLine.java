package io.serac.spark.internal.catalyst;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;

/** The part of {@link SparkLine} that is particular to Spark 4.1. */
final class MinorLine {
  static final String SPARK = "4.1";
  static final List<String> ICEBERG = List.of("1.11", "1.12");
  static final List<String> COMET = List.of("1.2");
  static final List<String> DELTA = List.of("4.1", "4.2", "4.3", "4.4");

  private MinorLine() {}

  static boolean isAnsi(Sum sum) {
    return sum.evalContext().evalMode().equals(EvalMode.ANSI());
  }
}
