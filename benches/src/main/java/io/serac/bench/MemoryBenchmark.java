package io.serac.bench;

import io.serac.spark.internal.bridge.NativeMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Runs one hard case on one engine at the default budget, and prints its times, what the library
 * allocated, and how far the process grew. Linux only.
 */
public final class MemoryBenchmark {
  private static final double SCALE = 2;
  private static final String UNCOMPRESSED = "'write.parquet.compression-codec' = 'uncompressed'";
  private static final String DELTA_TABLE = "spark_catalog.default.memory";
  private static final String ENABLED = "spark.serac.enabled";
  private static final String THOUSAND_COLUMNS =
      IntStream.range(0, 1000)
          .mapToObj(column -> "xxhash64(id, %d) %% 1000000 AS c%1$d".formatted(column))
          .collect(Collectors.joining(", ", "SELECT ", " FROM range(0, 100000, 1, 2)"));

  private final SparkSession spark;
  private final PlanMetrics metrics;
  private String table = "memory";

  private MemoryBenchmark(int threads) {
    this.spark = LocalSpark.start(new Store(Store.Route.LOCAL, SCALE), threads, Engine.SERAC);
    this.metrics = PlanMetrics.listenTo(spark);
  }

  public static void main(String[] arguments) throws IOException {
    MemoryBenchmark benchmark = new MemoryBenchmark(arguments[0].endsWith("tasks") ? 64 : 2);
    try {
      benchmark.measure(arguments[0], Engine.valueOf(arguments[1].toUpperCase(Locale.ROOT)));
    } finally {
      benchmark.drop();
      benchmark.spark.sql("DROP TABLE IF EXISTS " + DELTA_TABLE);
      benchmark.spark.stop();
    }
  }

  private void measure(String name, Engine engine) throws IOException {
    new Warehouse(spark, SCALE).prepare(BenchTable.DV);
    spark.conf().set(ENABLED, engine == Engine.SERAC);
    // Loads Spark's classes and the library, which are no part of what is measured.
    write("", "", "SELECT * FROM dv LIMIT 10");
    read();

    Runnable write = prepare(name);
    long before = kilobytes("VmRSS");
    Files.writeString(Path.of("/proc/self/clear_refs"), "5");
    metrics.reset();
    NativeMemory.startCounting();
    long start = System.nanoTime();
    write.run();
    long written = System.nanoTime();
    Checksum checksum = read();
    long end = System.nanoTime();
    long growth = kilobytes("VmHWM") - before;

    System.out.printf(
        "%s, %s: %s, %s; write %.1f s, read %.1f s; of %d MB, reserved"
            + " at most %d and allocated at most %d; process grew %d MB; %d of %d splits and %d"
            + " writers on stock%n",
        name,
        engine,
        checksum,
        describeFiles(),
        (written - start) / 1e9,
        (end - written) / 1e9,
        NativeMemory.limitBytes() >> 20,
        NativeMemory.peakBytes() >> 20,
        NativeMemory.peakAllocatedBytes() >> 20,
        growth >> 10,
        metrics.total("seracStockSplits"),
        metrics.total("seracSplits") + metrics.total("seracStockSplits"),
        metrics.total("seracStockWriters"));
  }

  /** Returns the write to measure. A case that only reads has its table made here, by stock. */
  private Runnable prepare(String name) {
    Runnable nothing = () -> {};
    return switch (name) {
      case "tasks", "rows" -> {
        linkCopiesOfDv(name.equals("tasks") ? 16 : 10);
        yield nothing;
      }
      case "stock-columns", "long-run", "long-keys" -> {
        writeOnStock(name);
        yield nothing;
      }
      case "writing-tasks" -> {
        linkCopiesOfDv(4);
        spark.sql("ALTER TABLE memory SET TBLPROPERTIES ('read.split.target-size' = '10000000')");
        yield () -> spark.sql("INSERT OVERWRITE memory SELECT * FROM memory");
      }
      case "row-groups" ->
          () ->
              write(
                  "",
                  UNCOMPRESSED
                      + ", 'write.parquet.row-group-size-bytes' = '1073741824',"
                      + " 'write.target-file-size-bytes' = '4294967296'",
                  "SELECT id, concat(id, space(1000)) AS text FROM range(0, 2400000, 1, 2)");
      case "columns" -> () -> write("", "", THOUSAND_COLUMNS);
      case "partitions" ->
          () ->
              write(
                  "PARTITIONED BY (bucket(1000, l_orderkey))",
                  "'write.distribution-mode' = 'none'",
                  "SELECT * FROM dv");
      case "shuffled-partitions" ->
          () -> write("PARTITIONED BY (bucket(1000, l_orderkey))", "", "SELECT * FROM dv");
      case "delta-partitions" -> {
        table = DELTA_TABLE;
        yield () ->
            writeDelta("PARTITIONED BY (part)", "SELECT *, l_orderkey % 1000 AS part FROM dv");
      }
      case "delta-commands" -> {
        linkCopiesOfDv(4);
        writeDelta(
            "TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')", "SELECT * FROM memory");
        table = DELTA_TABLE;
        yield () -> {
          spark.sql("UPDATE " + table + " SET l_tax = 0 WHERE l_partkey % 10 = 3");
          spark.sql("OPTIMIZE " + table);
        };
      }
      case "changes" -> {
        linkCopiesOfDv(4);
        spark.sql("ALTER TABLE memory SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')");
        spark.sql("DELETE FROM memory WHERE l_partkey % 2 = 0");
        EqualityDeletes.commit(
            new TableWriter(spark, "memory", SCALE).load(),
            spark.sql("SELECT l_orderkey, l_linenumber FROM dv"),
            1);
        table = "bench.memory.changes";
        yield nothing;
      }
      case "sorted-rows" -> {
        linkCopiesOfDv(10);
        spark.sql("ALTER TABLE memory WRITE ORDERED BY l_shipdate, l_partkey");
        yield () -> spark.sql("INSERT OVERWRITE memory SELECT * FROM memory");
      }
      case "strings" ->
          () ->
              write(
                  "",
                  UNCOMPRESSED,
                  "SELECT id, concat(id, space(1000000)) AS text FROM range(0, 2000, 1, 2)");
      default ->
          throw new IllegalArgumentException(
              "There is no case " + name + "; docs/memory.md lists them");
    };
  }

  private void writeOnStock(String name) {
    String engine = spark.conf().get(ENABLED);
    spark.conf().set(ENABLED, false);
    switch (name) {
      case "long-run" ->
          write(
              "",
              "",
              """
              SELECT id, concat(id, space(if(id BETWEEN 500001 AND 500700, 1000000, 0))) AS text
              FROM range(0, 1000000, 1, 1)
              """);
      case "long-keys" -> {
        write("", "", "SELECT id, repeat(id % 3, 20000) AS text FROM range(0, 33000, 1, 1)");
        EqualityDeletes.commit(
            new TableWriter(spark, "memory", SCALE).load(),
            spark.sql("SELECT repeat(1, 20000) AS text"),
            1);
      }
      default -> write("", "", THOUSAND_COLUMNS);
    }
    spark.conf().set(ENABLED, engine);
  }

  private void write(String clauses, String properties, String query) {
    drop();
    spark.sql(
        "CREATE TABLE memory USING iceberg %s TBLPROPERTIES (%s) AS %s"
            .formatted(
                clauses, properties.isEmpty() ? "'format-version' = '3'" : properties, query));
  }

  private void writeDelta(String clauses, String query) {
    spark.sql("CREATE TABLE %s USING delta %s AS %s".formatted(DELTA_TABLE, clauses, query));
  }

  private String describeFiles() {
    if (table.equals(DELTA_TABLE)) {
      Row detail = spark.sql("DESCRIBE DETAIL " + table).select("numFiles", "sizeInBytes").first();
      return "%d files, %d MB".formatted(detail.getLong(0), detail.getLong(1) >> 20);
    }
    Row files =
        spark
            .sql(
                "SELECT count(*), sum(size(split_offsets)), sum(file_size_in_bytes) FROM"
                    + " bench.memory.data_files")
            .first();
    return "%d files, %d row groups, %d MB"
        .formatted(files.getLong(0), files.getLong(1), files.getLong(2) >> 20);
  }

  /** Reads every value. */
  private Checksum read() {
    return Checksum.of(spark.table(table));
  }

  private void linkCopiesOfDv(int copies) {
    write("", "", "SELECT * FROM dv LIMIT 0");
    new TableWriter(spark, "memory", SCALE)
        .link(new Warehouse(spark, SCALE).load(BenchTable.DV), copies);
    spark.sql("ALTER TABLE memory SET TBLPROPERTIES ('read.split.target-size' = '100000000')");
  }

  private void drop() {
    spark.sql("DROP TABLE IF EXISTS memory");
  }

  private static long kilobytes(String field) throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith(field + ":"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .findFirst()
        .orElseThrow();
  }
}
