package io.serac.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.FileUtil;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;

/**
 * A Delta table of the benchmark. Statements use a copy of it, which is made anew after a write:
 * Delta's own RESTORE would add to the log, and slow the next run.
 */
final class DeltaTable {
  private final SparkSession spark;
  private final Supplier<Dataset<Row>> rows;
  private final Optional<String> deleted;
  private final BenchTable name;
  private final Path original;
  private final Path copy;
  private boolean isCopied;

  DeltaTable(
      SparkSession spark, BenchTable name, Supplier<Dataset<Row>> rows, Optional<String> deleted) {
    this.deleted = deleted;
    this.spark = spark;
    this.rows = rows;
    this.name = name;
    Path warehouse = Path.of(spark.conf().get(LocalSpark.WAREHOUSE));
    String folder = StringUtils.substringAfterLast(name.name(), ".");
    this.original = warehouse.resolve(folder);
    this.copy = warehouse.resolve(folder + "-copy");
  }

  void prepare() {
    int version = deleted.isPresent() ? 1 : 0;
    if (isCopied && !hasVersion(copy, version + 1)) {
      return;
    }
    Engine.STOCK.select(spark);
    if (!hasVersion(original, version)) {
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
    spark.sql("DROP TABLE IF EXISTS " + name);
    spark.sql("CREATE TABLE %s USING delta LOCATION '%s'".formatted(name, copy));
    // Delta replays its log once, on first use.
    spark.table(name.name()).limit(1).collectAsList();
    isCopied = true;
  }

  /** Three commands, each of which changes one order. */
  static void changeFewRows(SparkSession spark) {
    Stream.of(
            "INSERT INTO %1$s SELECT * FROM %1$s WHERE l_orderkey = 1",
            "UPDATE %s SET l_tax = 0 WHERE l_orderkey = 3", "DELETE FROM %s WHERE l_orderkey = 7")
        .forEach(command -> spark.sql(command.formatted(BenchTable.DELTA_TINY)));
  }

  /** An INSERT of half the rows of {@code cow}, from a folder of plain Parquet. */
  static Write.Command loadOfHalf() {
    return new ParquetFolder(
        "half",
        spark -> spark.table(BenchTable.COW.name()).where("l_orderkey % 2 = 0"),
        spark -> spark.sql("INSERT INTO " + BenchTable.DELTA + " SELECT * FROM half"));
  }

  private void generate() {
    System.out.println("Writing table " + name);
    FileUtil.fullyDelete(original.toFile());
    rows.get()
        .write()
        .format("delta")
        .option("delta.enableDeletionVectors", "true")
        .options(
            name.equals(BenchTable.DELTA_VARIANT)
                ? Map.of("delta.enableVariantShredding", "true")
                : Map.of())
        .save(original.toString());
    deleted.ifPresent(
        condition ->
            spark.sql(
                "DELETE FROM spark_catalog.delta.`%s` WHERE %s".formatted(original, condition)));
  }

  private static boolean hasVersion(Path table, int version) {
    return Files.exists(table.resolve("_delta_log/%020d.json".formatted(version)));
  }
}
