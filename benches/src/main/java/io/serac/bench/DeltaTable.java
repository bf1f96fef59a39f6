package io.serac.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileUtil;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;

/**
 * The benchmark's Delta table. Statements use a copy of it, which is made anew after a write:
 * Delta's own RESTORE would add to the log, and slow the next run.
 */
final class DeltaTable {
  private final SparkSession spark;
  private final Supplier<Dataset<Row>> rows;
  private final String deleted;
  private final Path original;
  private final Path copy;
  private boolean isCopied;

  DeltaTable(SparkSession spark, Supplier<Dataset<Row>> rows, String deleted) {
    this.spark = spark;
    this.rows = rows;
    this.deleted = deleted;
    Path warehouse = Path.of(spark.conf().get(LocalSpark.WAREHOUSE));
    this.original = warehouse.resolve("delta");
    this.copy = warehouse.resolve("delta-copy");
  }

  void prepare() {
    if (isCopied && !hasVersion(copy, 2)) {
      return;
    }
    Engine.STOCK.select(spark);
    if (!hasVersion(original, 1)) {
      generate();
    }
    FileUtil.fullyDelete(copy.toFile());
    try (Stream<Path> paths = Files.walk(original)) {
      for (Path path : paths.toList()) {
        Path target = copy.resolve(original.relativize(path));
        if (Files.isDirectory(path)) {
          Files.createDirectories(target);
        } else {
          Files.createLink(target, path);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    DeltaLog.clearCache();
    spark.sql("DROP TABLE IF EXISTS " + BenchTable.DELTA);
    spark.sql("CREATE TABLE %s USING delta LOCATION '%s'".formatted(BenchTable.DELTA, copy));
    // Delta replays its log once, on first use.
    spark.sql("SELECT l_tax FROM " + BenchTable.DELTA + " WHERE l_orderkey = 1").collectAsList();
    isCopied = true;
  }

  /** An INSERT of half the rows of {@code cow}, from a folder of plain Parquet. */
  static Write.Command loadOfHalf() {
    return new ParquetFolder(
        "half",
        spark -> spark.table(BenchTable.COW.name()).where("l_orderkey % 2 = 0"),
        spark -> spark.sql("INSERT INTO " + BenchTable.DELTA + " SELECT * FROM half"));
  }

  private void generate() {
    System.out.println("Writing table delta");
    FileUtil.fullyDelete(original.toFile());
    rows.get()
        .write()
        .format("delta")
        .option("delta.enableDeletionVectors", "true")
        .save(original.toString());
    spark.sql("DELETE FROM spark_catalog.delta.`%s` WHERE %s".formatted(original, deleted));
  }

  private static boolean hasVersion(Path table, int version) {
    return Files.exists(table.resolve("_delta_log/%020d.json".formatted(version)));
  }
}
