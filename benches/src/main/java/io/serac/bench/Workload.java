package io.serac.bench;

import java.util.List;
import org.apache.spark.sql.SparkSession;

/** One statement to time. Whatever it commits is rolled back after each run. */
sealed interface Workload permits Changes, Query, Write {
  String name();

  /** The table that it reads. */
  BenchTable table();

  /** Every table that it reads or writes. */
  default List<BenchTable> tables() {
    return List.of(table());
  }

  /** Runs the statement. This is all that is timed. */
  void run(SparkSession spark);
}
