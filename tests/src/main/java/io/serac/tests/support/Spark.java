package io.serac.tests.support;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.RuntimeConfig;
import org.apache.spark.sql.SparkSession;

/** The one local Spark session of the JVM, with Serac switched on as a user would. */
public final class Spark {
  public static final String PLUGIN = "io.serac.spark.SeracPlugin";
  public static final String ICEBERG_EXTENSIONS =
      "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions";

  public static final String DELTA_EXTENSIONS = "io.delta.sql.DeltaSparkSessionExtension";
  public static final String DELTA_CATALOG = "org.apache.spark.sql.delta.catalog.DeltaCatalog";

  /** The Hadoop catalog that holds every test table. */
  public static final String CATALOG = "lake";

  /** Whether Comet is on too, as it is in the Gradle task {@code testComet}. */
  public static final boolean HAS_COMET = Boolean.getBoolean("serac.comet");

  private static final CyclicBarrier BOTH_CORES = new CyclicBarrier(2);

  private static final class Shared {
    static final SparkSession SESSION = start();
  }

  private Spark() {}

  public static SparkSession session() {
    return Shared.SESSION;
  }

  /** Runs a command with Serac off. */
  public static void sql(String command) {
    with(Map.of(Settings.ENABLED, "false", Settings.COMET, "false"), () -> session().sql(command));
  }

  /** Does some work under other session settings, then restores the old ones. */
  public static <T> T with(Map<String, String> settings, Supplier<T> work) {
    RuntimeConfig conf = session().conf();
    Map<String, String> before = new HashMap<>();
    for (String key : settings.keySet()) {
      if (conf.getAll().contains(key)) {
        before.put(key, conf.get(key));
      }
    }
    settings.forEach(conf::set);
    try {
      return work.get();
    } finally {
      settings.keySet().forEach(conf::unset);
      before.forEach(conf::set);
    }
  }

  /**
   * Waits for the tasks that a failed or cancelled job has left running, or is about to start. A
   * job that needs both cores at once can finish only after every earlier task has.
   */
  public static void awaitTasks() {
    JavaSparkContext.fromSparkContext(session().sparkContext())
        .parallelize(List.of(0, 1), 2)
        .foreach(task -> BOTH_CORES.await(1, TimeUnit.MINUTES));
  }

  /** Registers another Iceberg catalog over the same warehouse, so over the same tables. */
  public static void addCatalog(String name, Map<String, String> properties) {
    catalogSettings(name, Scratch.warehouse(), properties).forEach(session().conf()::set);
  }

  /** A local session that knows the catalog, and nothing yet of Serac. */
  public static SparkSession.Builder builder(Path warehouse) {
    SparkSession.Builder builder =
        SparkSession.builder()
            .master("local[2]")
            .appName("integration tests")
            .config("spark.ui.enabled", "false")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.sql.shuffle.partitions", "2")
            .config("spark.sql.session.timeZone", "UTC")
            .config("spark.sql.warehouse.dir", warehouse.resolve("spark").toString());
    catalogSettings(CATALOG, warehouse, Map.of()).forEach(builder::config);
    return builder;
  }

  /** As {@link #builder}, without the work of Spark's that tests of many statements do not need. */
  public static SparkSession.Builder quickBuilder(Path warehouse) {
    return builder(warehouse)
        .config("spark.sql.sources.parallelPartitionDiscovery.parallelism", "2")
        // Spark 4 otherwise asks the driver for every class name that code generation tries.
        .config("spark.sql.artifact.isolation.enabled", "false")
        // Many tests run the same plans on tables of their own.
        .config("spark.sql.codegen.cache.maxEntries", "2000")
        .config("spark.sql.ui.retainedExecutions", "10")
        .config("spark.sql.ui.explainMode", "simple");
  }

  private static SparkSession start() {
    SparkSession.Builder builder = quickBuilder(Scratch.warehouse());
    if (HAS_COMET) {
      builder
          .config(
              "spark.shuffle.manager",
              "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager")
          .config("spark.memory.offHeap.enabled", "true")
          .config("spark.memory.offHeap.size", "1g");
    }
    SparkSession session =
        builder
            .config("spark.plugins", HAS_COMET ? "org.apache.spark.CometPlugin," + PLUGIN : PLUGIN)
            .config("spark.sql.extensions", DELTA_EXTENSIONS + "," + ICEBERG_EXTENSIONS)
            .config("spark.sql.catalog.spark_catalog", DELTA_CATALOG)
            .config("spark.databricks.delta.snapshotPartitions", "1")
            // Planning is then far quicker, and leaves all filtering to the reader.
            .config("spark.databricks.delta.properties.defaults.dataSkippingNumIndexedCols", "0")
            // Delta's default store starts several processes for each commit to a local folder.
            .config("spark.delta.logStore.file.impl", "io.delta.storage.LocalLogStore")
            // Generated code that does not compile must fail a test, not merely run slowly.
            .config("spark.sql.codegen.fallback", "false")
            .getOrCreate();
    session.sparkContext().addSparkListener(ExecutedPlans.LISTENER);
    return session;
  }

  private static Map<String, String> catalogSettings(
      String name, Path warehouse, Map<String, String> properties) {
    String prefix = "spark.sql.catalog." + name;
    Map<String, String> settings = new HashMap<>();
    settings.put(prefix, "org.apache.iceberg.spark.SparkCatalog");
    settings.put(prefix + ".warehouse", warehouse.toString());
    // Fixtures commit through Iceberg's Java API, behind Spark's back.
    settings.put(prefix + ".cache-enabled", "false");
    if (!properties.containsKey("catalog-impl")) {
      settings.put(prefix + ".type", "hadoop");
    }
    properties.forEach((key, value) -> settings.put(prefix + "." + key, value));
    return settings;
  }
}
