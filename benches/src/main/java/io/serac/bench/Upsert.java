package io.serac.bench;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** One MERGE of a cached sample of a table back into it. */
record Upsert(BenchTable table) implements Write.Command {

  /** One row in a hundred, with a new tax. A tenth of them also get a key that is not in use. */
  static Dataset<Row> changes(SparkSession spark, BenchTable table) {
    return spark
        .table(table.toString())
        .where("pmod(xxhash64(l_linenumber, l_orderkey), 100) = 0")
        .withColumn("l_tax", functions.expr("cast(0.99 AS decimal(15,2))"))
        .withColumn("l_linenumber", functions.expr("l_linenumber + if(l_partkey % 10 = 0, 10, 0)"));
  }

  /**
   * The MERGE of a change data capture job. Its source is an uncached folder in which every fourth
   * key has an older row too, and a window keeps the newest.
   */
  static Write.Command ofNewest(BenchTable table) {
    String log = "log_of_" + table.name().replace('.', '_');
    String newest =
        """
        (SELECT * FROM (
          SELECT *, row_number() OVER (PARTITION BY l_orderkey, l_linenumber ORDER BY seq DESC) n
          FROM %s) WHERE n = 1)
        """
            .formatted(log);
    return new ParquetFolder(
        log, spark -> withOlderRows(changes(spark, table)), spark -> merge(spark, table, newest));
  }

  private static Dataset<Row> withOlderRows(Dataset<Row> changes) {
    Dataset<Row> older =
        changes.where("l_partkey % 4 = 0").withColumn("l_comment", functions.lit("outdated"));
    return changes
        .withColumn("seq", functions.lit(2))
        .union(older.withColumn("seq", functions.lit(1)));
  }

  static void merge(SparkSession spark, BenchTable table, String view) {
    spark.sql(
        """
        MERGE INTO %s t USING %s s
        ON t.l_orderkey = s.l_orderkey AND t.l_linenumber = s.l_linenumber
        WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED THEN INSERT *
        """
            .formatted(table, view));
  }

  @Override
  public void setUp(SparkSession spark) {
    if (spark.sessionState().catalog().getTempView(view()).isEmpty()) {
      // Without the checkpoint, each commit to the table would evict the sample.
      Dataset<Row> sample = changes(spark, table).localCheckpoint().cache();
      sample.count();
      sample.createOrReplaceTempView(view());
    }
  }

  @Override
  public void run(SparkSession spark) {
    merge(spark, table, view());
  }

  private String view() {
    return "changes_to_" + table.name().replace('.', '_');
  }
}
