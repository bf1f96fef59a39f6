package io.serac.bench;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.Objects;
import org.apache.spark.sql.SparkSession;

/** The Spark session that every benchmark runs in. */
final class LocalSpark {
  /** The setting that names the folder of the tables. */
  static final String WAREHOUSE = "spark.sql.catalog.bench.warehouse";

  private LocalSpark() {}

  /** Starts a session whose default catalog holds the tables of this scale, with Serac off. */
  static SparkSession start(double scale) {
    SparkSession spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.ui.enabled", false)
            .config("spark.sql.shuffle.partitions", 4)
            .config("spark.plugins", "io.serac.spark.SeracPlugin")
            .config(
                "spark.sql.extensions",
                "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
            .config("spark.sql.catalog.bench", "org.apache.iceberg.spark.SparkCatalog")
            .config("spark.sql.catalog.bench.type", "hadoop")
            .config(WAREHOUSE, warehouse(scale).toString())
            .config("spark.sql.defaultCatalog", "bench")
            .getOrCreate();
    Engine.STOCK.select(spark);
    return spark;
  }

  private static Path warehouse(double scale) {
    String root = Objects.requireNonNullElse(System.getenv("SERAC_BENCH_DATA"), "build/bench-data");
    String folder = "scale-" + BigDecimal.valueOf(scale).stripTrailingZeros().toPlainString();
    return Path.of(root, folder).toAbsolutePath();
  }
}
