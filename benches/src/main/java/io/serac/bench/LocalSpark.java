package io.serac.bench;

import org.apache.spark.sql.SparkSession;

/** The Spark session that every benchmark runs in. */
final class LocalSpark {
  /** The setting that names the local folder of the tables. */
  static final String WAREHOUSE = "spark.bench.folder";

  private LocalSpark() {}

  /** Starts a session whose default catalog holds the tables of this scale, with Serac off. */
  static SparkSession start(double scale) {
    return start(new Store(Store.Route.LOCAL, scale), 2);
  }

  static SparkSession start(Store store, int threads) {
    SparkSession.Builder builder = SparkSession.builder();
    store.configure(builder);
    SparkSession spark =
        builder
            .master("local[" + threads + "]")
            .config("spark.ui.enabled", false)
            .config("spark.sql.shuffle.partitions", 4)
            .config("spark.plugins", "io.serac.spark.SeracPlugin")
            .config(
                "spark.sql.extensions",
                "io.delta.sql.DeltaSparkSessionExtension,"
                    + "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
            .config(
                "spark.sql.catalog.spark_catalog",
                "org.apache.spark.sql.delta.catalog.DeltaCatalog")
            .config("spark.sql.warehouse.dir", store.folder().resolve("spark").toString())
            .config("spark.sql.catalog.bench", "org.apache.iceberg.spark.SparkCatalog")
            .config(WAREHOUSE, store.folder().toString())
            .config("spark.sql.defaultCatalog", "bench")
            .getOrCreate();
    Engine.STOCK.select(spark);
    return spark;
  }
}
