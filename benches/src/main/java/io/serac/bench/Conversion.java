package io.serac.bench;

import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Rids {@code equality} of its equality deletes: by Serac's procedure, or on stock by a compaction.
 */
record Conversion(String stockCompaction) implements Write.Command {

  @Override
  public void run(SparkSession spark) {
    if (Boolean.parseBoolean(spark.conf().get("spark.serac.enabled"))) {
      convert(spark);
    } else {
      spark.sql(stockCompaction);
    }
  }

  private static void convert(SparkSession spark) {
    Row result =
        spark.sql("CALL serac.system.convert_equality_deletes(table => 'bench.equality')").first();
    if (result.<Long>getAs("removed_equality_delete_files_count") == 0) {
      throw new IllegalStateException("The conversion removed no equality delete file");
    }
  }

  /** A query of the table once it is converted. */
  record ThenQuery(Query query) implements Write.Command {
    @Override
    public void setUp(SparkSession spark) {
      Engine.SERAC.select(spark);
      convert(spark);
    }

    @Override
    public void run(SparkSession spark) {
      query.run(spark);
    }
  }
}
