package io.serac.spark.internal;

import java.util.List;

/** The releases that this jar is for. */
final class Line {
  static final String SPARK = "4.1";
  static final String SCALA = "2.13";
  static final List<String> ICEBERG = List.of("1.11", "1.12");
  static final List<String> DELTA = List.of("4.1", "4.2", "4.3", "4.4");

  private Line() {}
}
