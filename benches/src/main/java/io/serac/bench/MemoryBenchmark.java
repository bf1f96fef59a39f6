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
 * Runs one hard case on one engine at the default budget, and prints how far the process grew.
 * Linux only.
 */
public final class MemoryBenchmark {
  private static final double SCALE = 2;
  private static final String UNCOMPRESSED = "'write.parquet.compression-codec' = 'uncompressed'";

  private final SparkSession spark;
  private final PlanMetrics metrics;

  private MemoryBenchmark(int threads) {
    this.spark = LocalSpark.start(new Store(Store.Route.LOCAL, SCALE), threads, Engine.SERAC);
    this.metrics = PlanMetrics.listenTo(spark);
  }

  public static void main(String[] arguments) throws IOException {
    MemoryBenchmark benchmark = new MemoryBenchmark(arguments[0].equals("tasks") ? 64 : 2);
    try {
      benchmark.measure(arguments[0], Engine.valueOf(arguments[1].toUpperCase(Locale.ROOT)));
    } finally {
      benchmark.drop();
      benchmark.spark.stop();
    }
  }

  private void measure(String name, Engine engine) throws IOException {
    new Warehouse(spark, SCALE).prepare(BenchTable.DV);
    spark.conf().set("spark.serac.enabled", engine == Engine.SERAC);
    // Loads Spark's classes and the library, which are no part of what is measured.
    write("", "", "SELECT * FROM dv LIMIT 10");
    read();

    long before = kilobytes("VmRSS");
    Files.writeString(Path.of("/proc/self/clear_refs"), "5");
    metrics.reset();
    switch (name) {
      case "tasks" -> linkCopiesOfDv(16);
      case "rows" -> linkCopiesOfDv(10);
      case "row-groups" ->
          write(
              "",
              UNCOMPRESSED
                  + ", 'write.parquet.row-group-size-bytes' = '1073741824',"
                  + " 'write.target-file-size-bytes' = '4294967296'",
              "SELECT id, concat(id, space(1000)) AS text FROM range(0, 2400000, 1, 2)");
      case "columns" ->
          write(
              "",
              "",
              IntStream.range(0, 1000)
                  .mapToObj(column -> "xxhash64(id, %d) %% 1000000 AS c%1$d".formatted(column))
                  .collect(Collectors.joining(", ", "SELECT ", " FROM range(0, 100000, 1, 2)")));
      case "partitions" ->
          write(
              "PARTITIONED BY (bucket(1000, l_orderkey))",
              "'write.distribution-mode' = 'none'",
              "SELECT * FROM dv");
      case "strings" ->
          write(
              "",
              UNCOMPRESSED,
              "SELECT id, concat(id, space(1000000)) AS text FROM range(0, 2000, 1, 2)");
      default ->
          throw new IllegalArgumentException(
              "There is no case " + name + "; docs/memory.md lists them");
    }
    long rows = read();
    long growth = kilobytes("VmHWM") - before;

    Row files =
        spark
            .sql(
                "SELECT count(*), sum(size(split_offsets)), sum(file_size_in_bytes) FROM"
                    + " bench.memory.data_files")
            .first();
    System.out.printf(
        "%s, %s: %d rows, %d files, %d row groups, %d MB; reserved at most %d MB, process grew %d"
            + " MB; %d of %d splits and %d writers on stock%n",
        name,
        engine,
        rows,
        files.getLong(0),
        files.getLong(1),
        files.getLong(2) >> 20,
        NativeMemory.peakBytes() >> 20,
        growth >> 10,
        metrics.total("seracStockSplits"),
        metrics.total("seracSplits") + metrics.total("seracStockSplits"),
        metrics.total("seracStockWriters"));
  }

  private void write(String clauses, String properties, String query) {
    drop();
    spark.sql(
        "CREATE TABLE memory USING iceberg %s TBLPROPERTIES (%s) AS %s"
            .formatted(
                clauses, properties.isEmpty() ? "'format-version' = '3'" : properties, query));
  }

  /** Reads every value, and counts the rows. */
  private long read() {
    return Checksum.of(spark.table("memory")).rows();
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
