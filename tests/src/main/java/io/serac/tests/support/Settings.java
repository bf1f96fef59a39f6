package io.serac.tests.support;

/** Names of the session settings that tests change. */
public final class Settings {
  public static final String ENABLED = "spark.serac.enabled";
  public static final String STRICT = "spark.serac.strict";
  public static final String BATCH_SIZE = "spark.serac.batchSize";
  public static final String LOCAL_IO = "spark.serac.io.local.enabled";
  public static final String MAX_MEMORY = "spark.serac.memory.max";
  public static final String FILTERED_ROWS = "spark.serac.runtimeFilter.minRows";

  public static final String COMET = "spark.comet.enabled";
  public static final String ADAPTIVE = "spark.sql.adaptive.enabled";
  public static final String SHUFFLE_PARTITIONS = "spark.sql.shuffle.partitions";

  /** If every row is sampled, stock and Serac find the same bounds of ranges. */
  public static final String RANGE_SAMPLE =
      "spark.sql.execution.rangeExchange.sampleSizePerPartition";

  /** Without its radix sort, Spark keeps rows with equal keys in their order, as Serac does. */
  public static final String RADIX_SORT = "spark.sql.sort.enableRadixSort";

  public static final String ANSI = "spark.sql.ansi.enabled";
  public static final String TIME_ZONE = "spark.sql.session.timeZone";
  public static final String BROADCAST_THRESHOLD = "spark.sql.autoBroadcastJoinThreshold";
  public static final String CODEGEN = "spark.sql.codegen.wholeStage";

  public static final String STOCK_VECTORIZATION = "spark.sql.iceberg.vectorization.enabled";
  public static final String STOCK_DELETE_CACHE =
      "spark.sql.iceberg.executor-cache.delete-files.enabled";
  public static final String AGGREGATE_PUSH_DOWN = "spark.sql.iceberg.aggregate-push-down.enabled";

  private Settings() {}
}
