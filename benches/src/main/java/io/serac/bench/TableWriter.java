package io.serac.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The steps from which a table's recipe is made. */
record TableWriter(SparkSession spark, String name, double scale) {
  static final String DELETED = "pmod(xxhash64(l_orderkey, l_linenumber), 100) < 10";
  static final int FILES = 4;
  private static final int EQUALITY_DELETE_FILES = 20;

  static String mergeOnRead(int formatVersion) {
    return """
    TBLPROPERTIES (
      'format-version' = '%d',
      'write.delete.mode' = 'merge-on-read',
      'write.update.mode' = 'merge-on-read',
      'write.merge.mode' = 'merge-on-read')
    """
        .formatted(formatVersion);
  }

  /** Changes the rows of one supplier in a hundred. */
  static String update(String table, double scale) {
    return "UPDATE " + table + " SET l_tax = 0 WHERE l_suppkey <= " + Math.round(100 * scale);
  }

  /** A share of this scale's rows. */
  Dataset<Row> lineItems(double share) {
    return lineItems(share, FILES);
  }

  Dataset<Row> lineItems(double share, int files) {
    return Tpch.generate(spark, "lineitem", scale * share, files);
  }

  TableWriter create(Dataset<Row> rows) {
    return create(mergeOnRead(3), rows);
  }

  TableWriter create(String clauses, Dataset<Row> rows) {
    rows.createOrReplaceTempView("generated");
    spark.sql("DROP TABLE IF EXISTS " + name);
    return sql(
        "CREATE TABLE %s USING iceberg %s AS SELECT * FROM generated".formatted(name, clauses));
  }

  TableWriter append(Dataset<Row> rows) {
    rows.createOrReplaceTempView("generated");
    return sql("INSERT INTO " + name + " SELECT * FROM generated");
  }

  TableWriter delete() {
    return delete(DELETED);
  }

  TableWriter delete(String condition) {
    return sql("DELETE FROM " + name + " WHERE " + condition);
  }

  TableWriter update() {
    return sql(update(name, scale));
  }

  TableWriter deleteByEquality(String condition, String keys) {
    Dataset<Row> deleted = spark.table(name).where(condition).selectExpr(keys.split(", ", -1));
    EqualityDeletes.commit(load(), deleted, EQUALITY_DELETE_FILES);
    return this;
  }

  /** Adds each data file of {@code source} many times, by hard links, which cost no writing. */
  TableWriter link(Table source, int copies) {
    Table table = load();
    AppendFiles append = table.newAppend();
    try (var splits = source.newScan().planFiles()) {
      for (FileScanTask split : splits) {
        IntStream.range(0, copies)
            .forEach(copy -> append.appendFile(link(table, split.file(), copy)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    append.commit();
    return this;
  }

  /** Adds copies of the rows that no update of the benchmark matches. */
  TableWriter addCopies(int count) {
    TableWriter rest = new TableWriter(spark, name + "_rest", scale);
    return link(
        rest.create(spark.table(name).where("l_suppkey > " + Math.round(100 * scale))).load(),
        count);
  }

  /** Commits a file of one row many times. No update of the benchmark matches that row. */
  TableWriter addCommits(int count) {
    sql(
        "INSERT INTO %1$s SELECT * FROM %1$s WHERE l_suppkey > %2$d LIMIT 1"
            .formatted(name, Math.round(100 * scale)));
    Table table = load();
    @SuppressWarnings("deprecation") // Iceberg 1.10 has no other way
    DataFile row = table.currentSnapshot().addedDataFiles(table.io()).iterator().next();
    IntStream.range(1, count)
        .forEach(copy -> table.newAppend().appendFile(link(table, row, copy)).commit());
    return this;
  }

  private static DataFile link(Table table, DataFile file, int copy) {
    Path original = Path.of(file.location());
    try {
      Path link =
          Files.createLink(
              Path.of(table.location(), copy + "-" + original.getFileName()), original);
      return DataFiles.builder(table.spec()).copy(file).withPath(link.toString()).build();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  TableWriter sql(String command) {
    spark.sql(command);
    return this;
  }

  Table load() {
    try {
      return Spark3Util.loadIcebergTable(spark, name);
    } catch (AnalysisException e) {
      throw new IllegalStateException("Cannot load table " + name, e);
    }
  }
}
