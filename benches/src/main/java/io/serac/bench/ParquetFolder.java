package io.serac.bench;

import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;

/**
 * A statement whose source is a folder of plain Parquet files, which stock writes into the
 * warehouse.
 *
 * @param view the name by which {@code command} reads the folder
 */
record ParquetFolder(String view, Function<SparkSession, Dataset<Row>> rows, Write.Command command)
    implements Write.Command {

  @Override
  public void setUp(SparkSession spark) {
    if (spark.sessionState().catalog().getTempView(view).isEmpty()) {
      String folder = spark.conf().get(LocalSpark.WAREHOUSE) + "/plain/" + view;
      rows.apply(spark).write().mode(SaveMode.Overwrite).parquet(folder);
      spark.read().parquet(folder).createOrReplaceTempView(view);
    }
  }

  @Override
  public void run(SparkSession spark) {
    command.run(spark);
  }
}
