package io.serac.bench;

import java.util.List;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SQLExecution;
import scala.Option;

/** A SELECT whose rows are produced and thrown away. */
record Query(String name, List<BenchTable> tables, String sql) implements Workload {
  Query(String name, BenchTable table, String sql) {
    this(name, List.of(table), sql);
  }

  static Query select(String name, BenchTable table, String columns) {
    return new Query(name, table, "SELECT " + columns + " FROM " + table);
  }

  /** The least that a statement on this table can cost. */
  static Query trivial(BenchTable table) {
    String column =
        switch (table.name()) {
          case "nested" -> "prices.l_tax";
          case "strings" -> "l_orderkey";
          // Stock fails on this table unless it reads the variant.
          case "variant" -> "v";
          case "cdc" -> "amount";
          default -> "l_tax";
        };
    return new Query(
        "trivial on " + table, table, "SELECT %s FROM %s LIMIT 1".formatted(column, table));
  }

  Query where(String condition) {
    return followedBy("WHERE " + condition);
  }

  Query followedBy(String clause) {
    return new Query(name, tables, sql + " " + clause);
  }

  @Override
  public BenchTable table() {
    return tables.get(0);
  }

  @Override
  public void run(SparkSession spark) {
    if (table().isDelta()) {
      // Delta cannot plan deletion vectors below the noop sink.
      var execution = spark.sql(sql).queryExecution();
      SQLExecution.withNewExecutionId(
          execution, Option.apply("drain"), () -> execution.toRdd().count());
    } else {
      spark.sql(sql).write().format("noop").mode(SaveMode.Append).save();
    }
  }
}
