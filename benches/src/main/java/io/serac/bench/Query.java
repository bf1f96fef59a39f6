package io.serac.bench;

import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SQLExecution;
import scala.Option;

/** A SELECT whose rows are produced and thrown away. */
record Query(String name, BenchTable table, String sql) implements Workload {
  static Query select(String name, BenchTable table, String columns) {
    return new Query(name, table, "SELECT " + columns + " FROM " + table);
  }

  /** The least that a statement on this table can cost. */
  static Query trivial(BenchTable table) {
    String column = table.equals(BenchTable.NESTED) ? "prices.l_tax" : "l_tax";
    return new Query(
        "trivial on " + table, table, "SELECT %s FROM %s LIMIT 1".formatted(column, table));
  }

  Query where(String condition) {
    return new Query(name, table, sql + " WHERE " + condition);
  }

  @Override
  public void run(SparkSession spark) {
    if (table.equals(BenchTable.DELTA)) {
      // Delta cannot plan deletion vectors below the noop sink, so the rows are drained in the same
      // way.
      var execution = spark.sql(sql).queryExecution();
      SQLExecution.withNewExecutionId(
          execution, Option.apply("drain"), () -> execution.toRdd().count());
    } else {
      spark.sql(sql).write().format("noop").mode(SaveMode.Append).save();
    }
  }

  /** Runs the statement and sums up its rows. */
  Checksum answer(SparkSession spark) {
    return Checksum.of(spark.sql(sql));
  }
}
