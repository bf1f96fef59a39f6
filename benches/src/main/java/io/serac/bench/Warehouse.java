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

  private static final int FILES = 4;
  private static final int SMALL_FILES = 1000;

  private final SparkSession spark;
  private final double scale;
  private final DeltaTable delta;

  Warehouse(SparkSession spark, double scale) {
    this.spark = spark;
    this.scale = scale;
    this.delta = new DeltaTable(spark, () -> LineItems.generate(spark, scale, FILES), DELETED);
  }

  /** Writes the table if no earlier run has, and undoes whatever was committed to it since. */
  void prepare(BenchTable name) {
    if (name == BenchTable.DELTA) {
      delta.prepare();
      return;
    }
    if (!spark.catalog().tableExists(name.toString()) || load(name).snapshot(READY) == null) {
      generate(name);
    }
    Table table = load(name);
    // A streaming query commits through a catalog of its own, unseen by this session's cache.
    table.refresh();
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
    Table table = write(name, LineItems.generate(spark, scale, FILES));
    table.manageSnapshots().createTag(READY, table.currentSnapshot().snapshotId()).commit();
  }

  private Table write(BenchTable name, Dataset<Row> rows) {
    return switch (name) {
      case DV -> createAndDelete(name, 3, rows);
      case POSITION -> createAndDelete(name, 2, rows);
      case NESTED -> createAndDelete(name, 3, nest(rows));
      case EQUALITY -> {
        create(name, mergeOnRead(3), rows);
        Dataset<Row> keys =
            spark.table(name.toString()).where(DELETED).select("l_orderkey", "l_linenumber");
        EqualityDeletes.commit(load(name), keys, 20);
        yield load(name);
      }
      case UPDATED -> {
        createAndDelete(name, 3, rows);
        spark.sql(update(name, scale));
        yield load(name);
      }
      case SMALL -> createAndDelete(name, 3, LineItems.generate(spark, scale / 4, SMALL_FILES));
      case TINY -> createAndDelete(name, 3, LineItems.generate(spark, scale / 100, FILES));
      case DELTA -> throw new IllegalArgumentException(name + " is not an Iceberg table");
      case COW -> create(name, "", rows);
      case EMPTY -> create(name, mergeOnRead(3), rows.limit(0));
      case PARTITIONED ->
          create(name, "PARTITIONED BY (months(l_shipdate)) " + mergeOnRead(3), rows.limit(0));
    };
  }

  /** Changes the rows of one supplier in a hundred. */
  static String update(BenchTable name, double scale) {
    return "UPDATE " + name + " SET l_tax = 0 WHERE l_suppkey <= " + Math.round(100 * scale);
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
    create(name, mergeOnRead(formatVersion), rows);
    spark.sql("DELETE FROM " + name + " WHERE " + DELETED);
    return load(name);
  }

  private Table create(BenchTable name, String clauses, Dataset<Row> rows) {
    rows.createOrReplaceTempView("generated");
    spark.sql(
        "CREATE TABLE %s USING iceberg %s AS SELECT * FROM generated".formatted(name, clauses));
    return load(name);
  }

  private static String mergeOnRead(int formatVersion) {
    return """
    TBLPROPERTIES (
      'format-version' = '%d',
      'write.delete.mode' = 'merge-on-read',
      'write.update.mode' = 'merge-on-read',
      'write.merge.mode' = 'merge-on-read')
    """
        .formatted(formatVersion);
  }

  private Table load(BenchTable name) {
    try {
      return Spark3Util.loadIcebergTable(spark, name.toString());
    } catch (AnalysisException e) {
      throw new IllegalStateException("Cannot load table " + name, e);
    }
  }
}
