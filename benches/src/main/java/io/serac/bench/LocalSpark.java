package io.serac.bench;

import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** The Spark session that every benchmark runs in. */
final class LocalSpark {
  /** The setting that names the local folder of the tables. */
  static final String WAREHOUSE = "spark.bench.folder";

  private static final Map<String, String> SERAC =
      Map.of("spark.plugins", "io.serac.spark.SeracPlugin");

  /** Without off-heap memory or its shuffle manager, Comet turns itself off. */
  private static final Map<String, String> COMET =
      Map.of(
          "spark.plugins", "org.apache.spark.CometPlugin",
          "spark.shuffle.manager",
              "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
          "spark.memory.offHeap.enabled", "true",
          "spark.memory.offHeap.size", "4g",
          "spark.comet.exec.forceShuffledHashJoin", "true",
          "spark.comet.scan.icebergNative.enabled", "true",
          "spark.comet.write.iceberg.enabled", "true");

  private LocalSpark() {}

  /** Starts a session whose default catalog holds the tables of this scale, with Serac off. */
  static SparkSession start(double scale) {
    return start(new Store(Store.Route.LOCAL, scale), 2, Engine.SERAC);
  }

  static SparkSession start(Store store, int threads, Engine challenger) {
    SparkSession.Builder builder = SparkSession.builder();
    store.configure(builder);
    (challenger.hasComet() ? COMET : SERAC).forEach(builder::config);
    if (challenger == Engine.BOTH) {
      builder.config("spark.plugins", "org.apache.spark.CometPlugin,io.serac.spark.SeracPlugin");
    }
    SparkSession spark =
        builder
            .master("local[" + threads + "]")
            .config("spark.ui.enabled", false)
            .config("spark.sql.shuffle.partitions", 4)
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
