package io.serac.spark.internal;

import java.util.List;

/** The releases that this jar is for. */
final class Line {
  static final String SPARK = "3.5";
  static final String SCALA = "2.12";
  static final List<String> ICEBERG = List.of("1.10", "1.11", "1.12");
  static final List<String> DELTA = List.of("3.3");

  private Line() {}
}
