package io.serac.bench;

import org.apache.iceberg.Snapshot;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** The rows that a table's last commit changed: from Serac's feed, or by stock's only way. */
record Changes(String name, BenchTable table) implements Workload {
  @Override
  public void run(SparkSession spark) {
    rows(spark).write().format("noop").mode(SaveMode.Append).save();
  }

  /** The feed also has the rows that were set to the values that they had, which cancel here. */
  Dataset<Row> netRows(SparkSession spark) {
    Dataset<Row> rows = rows(spark).localCheckpoint();
    return difference(ofType(rows, "DELETE"), ofType(rows, "INSERT"));
  }

  private Dataset<Row> rows(SparkSession spark) {
    Snapshot last = new TableWriter(spark, table.name(), 0).load().currentSnapshot();
    if (Boolean.parseBoolean(spark.conf().get("spark.serac.enabled"))) {
      return spark
          .read()
          .option("start-snapshot-id", last.parentId())
          .table("bench." + table + ".changes");
    }
    String version = "SELECT * FROM " + table + " VERSION AS OF ";
    return difference(spark.sql(version + last.parentId()), spark.sql(version + last.snapshotId()));
  }

  private static Dataset<Row> difference(Dataset<Row> before, Dataset<Row> after) {
    return before
        .exceptAll(after)
        .withColumn("_change_type", functions.lit("DELETE"))
        .union(after.exceptAll(before).withColumn("_change_type", functions.lit("INSERT")));
  }

  private static Dataset<Row> ofType(Dataset<Row> rows, String type) {
    return rows.where(functions.col("_change_type").equalTo(type))
        .drop("_change_type", "_change_ordinal", "_commit_snapshot_id");
  }
}
