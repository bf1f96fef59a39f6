package io.serac.bench;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Has stock write the benchmark's tables, and keeps them as they were written. */
final class Warehouse {
  /** Tags the snapshot to measure on. It is set last, so a table without it is half written. */
  private static final String READY = "ready";

  private final SparkSession spark;
  private final double scale;
  private final Map<BenchTable, DeltaTable> deltaTables = new HashMap<>();

  Warehouse(SparkSession spark, double scale) {
    this.spark = spark;
    this.scale = scale;
    addDelta(BenchTable.DELTA, 1, TableWriter.FILES);
    addDelta(BenchTable.DELTA_SMALL, 0.25, 1000);
    addDelta(BenchTable.DELTA_TINY, 0.01, 1);
    deltaTables.put(
        BenchTable.DELTA_VARIANT,
        new DeltaTable(
            spark,
            BenchTable.DELTA_VARIANT,
            () ->
                BenchTable.asVariant(
                    Tpch.generate(spark, "lineitem", scale / 4, TableWriter.FILES)),
            Optional.of(TableWriter.DELETED)));
    for (String name : Tpch.TABLES) {
      BenchTable table = Tpch.table(name, Tpch.Format.DELTA);
      Supplier<Dataset<Row>> rows = () -> Tpch.generate(spark, name, scale, Tpch.filesOf(name));
      deltaTables.put(table, new DeltaTable(spark, table, rows, Tpch.deletedRows(name)));
    }
  }

  private void addDelta(BenchTable table, double share, int files) {
    deltaTables.put(
        table,
        new DeltaTable(
            spark,
            table,
            () -> Tpch.generate(spark, "lineitem", share * scale, files),
            Optional.of(TableWriter.DELETED)));
  }

  /** Writes the table if no earlier run has, and undoes whatever was committed to it since. */
  void prepare(BenchTable wanted) {
    DeltaTable delta = deltaTables.get(wanted);
    if (delta != null) {
      delta.prepare();
      return;
    }
    if (!spark.catalog().tableExists(wanted.name()) || load(wanted).snapshot(READY) == null) {
      generate(wanted);
    }
    Table table = load(wanted);
    // A streaming query commits through a catalog of its own, unseen by this session's cache.
    table.refresh();
    long ready = table.snapshot(READY).snapshotId();
    if (table.currentSnapshot().snapshotId() != ready) {
      table.manageSnapshots().rollbackTo(ready).commit();
      table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    }
  }

  Table load(BenchTable table) {
    return new TableWriter(spark, table.name(), scale).load();
  }

  private void generate(BenchTable wanted) {
    System.out.printf("Writing table %s at scale %s%n", wanted, scale);
    Engine.STOCK.select(spark);
    wanted.recipe().accept(new TableWriter(spark, wanted.name(), scale));
    Table table = load(wanted);
    table.manageSnapshots().createTag(READY, table.currentSnapshot().snapshotId()).commit();
  }
}
