package io.serac.bench;

import org.apache.iceberg.Table;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Writes the benchmark's tables with stock Iceberg, and keeps them as they were written. */
final class Warehouse {
  /** Tags the snapshot to measure on. It is set last, so a table without it is half written. */
  private static final String READY = "ready";

  private static final String DELETED = "pmod(xxhash64(l_orderkey, l_linenumber), 100) < 10";

  private final SparkSession spark;
  private final double scale;

  Warehouse(SparkSession spark, double scale) {
    this.spark = spark;
    this.scale = scale;
  }

  /** Writes the table if no earlier run has, and undoes whatever was committed to it since. */
  void prepare(BenchTable name) {
    if (!spark.catalog().tableExists(name.toString()) || load(name).snapshot(READY) == null) {
      generate(name);
    }
    Table table = load(name);
    long ready = table.snapshot(READY).snapshotId();
    if (table.currentSnapshot().snapshotId() != ready) {
      table.manageSnapshots().rollbackTo(ready).commit();
      table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    }
  }

  private void generate(BenchTable name) {
    System.out.printf("Writing table %s at scale %s%n", name, scale);
    Engine.STOCK.select(spark);
    spark.sql("DROP TABLE IF EXISTS " + name);
    Table table = write(name, LineItems.generate(spark, scale));
    table.manageSnapshots().createTag(READY, table.currentSnapshot().snapshotId()).commit();
  }

  private Table write(BenchTable name, Dataset<Row> rows) {
    return switch (name) {
      case DV -> createAndDelete(name, 3, rows);
      case POSITION -> createAndDelete(name, 2, rows);
      case NESTED -> createAndDelete(name, 3, nest(rows));
      case EQUALITY -> {
        create(name, 3, rows);
        Dataset<Row> keys =
            spark.table(name.toString()).where(DELETED).select("l_orderkey", "l_linenumber");
        EqualityDeletes.commit(load(name), keys, 20);
        yield load(name);
      }
      case UPDATED -> {
        createAndDelete(name, 3, rows);
        // One supplier in a hundred.
        spark.sql(
            "UPDATE " + name + " SET l_tax = 0 WHERE l_suppkey <= " + Math.round(100 * scale));
        yield load(name);
      }
    };
  }

  private static Dataset<Row> nest(Dataset<Row> rows) {
    return rows.selectExpr(
        "l_orderkey",
        "l_linenumber",
        "struct(l_extendedprice, l_discount, l_tax) AS prices",
        "array(l_shipdate, l_commitdate, l_receiptdate) AS dates",
        "map('mode', l_shipmode, 'instruction', l_shipinstruct) AS shipping");
  }

  private Table createAndDelete(BenchTable name, int formatVersion, Dataset<Row> rows) {
    create(name, formatVersion, rows);
    spark.sql("DELETE FROM " + name + " WHERE " + DELETED);
    return load(name);
  }

  private void create(BenchTable name, int formatVersion, Dataset<Row> rows) {
    rows.createOrReplaceTempView("generated");
    spark.sql(
        """
        CREATE TABLE %s USING iceberg TBLPROPERTIES (
          'format-version' = '%d',
          'write.delete.mode' = 'merge-on-read',
          'write.update.mode' = 'merge-on-read',
          'write.merge.mode' = 'merge-on-read')
        AS SELECT * FROM generated
        """
            .formatted(name, formatVersion));
  }

  private Table load(BenchTable name) {
    try {
      return Spark3Util.loadIcebergTable(spark, name.toString());
    } catch (AnalysisException e) {
      throw new IllegalStateException("Cannot load table " + name, e);
    }
  }
}
