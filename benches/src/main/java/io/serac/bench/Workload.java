package io.serac.bench;

import org.apache.spark.sql.SparkSession;

/** One statement to time. Whatever it commits to its table is rolled back after each run. */
interface Workload {
  String name();

  BenchTable table();

  /** Runs the statement. This is all that is timed. */
  void run(SparkSession spark);

  /** Runs the statement and sums up its result: a query's rows, or the table after a write. */
  Checksum answer(SparkSession spark);
}
