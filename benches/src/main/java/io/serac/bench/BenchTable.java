package io.serac.bench;

import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A table of the benchmark, and how stock writes it. */
record BenchTable(String name, Consumer<TableWriter> recipe) {
  private static final String DELTA_NAMESPACE = "spark_catalog.default.";

  static final BenchTable DV = lineItems("dv", table -> table.lineItems(1));
  static final BenchTable POSITION =
      new BenchTable(
          "position",
          table -> table.create(TableWriter.mergeOnRead(2), table.lineItems(1)).delete());
  static final BenchTable EQUALITY =
      new BenchTable(
          "equality",
          table ->
              table
                  .create(table.lineItems(1))
                  .deleteByEquality(TableWriter.DELETED, "l_orderkey, l_linenumber"));
  static final BenchTable NESTED = lineItems("nested", table -> nest(table.lineItems(1)));
  static final BenchTable UPDATED =
      new BenchTable("updated", table -> table.create(table.lineItems(1)).delete().update());
  static final BenchTable UPDATED_TENFOLD =
      new BenchTable(
          "updated_tenfold",
          table -> table.create(table.lineItems(1)).delete().addCopies(9).update());
  static final BenchTable UPDATED_LATE =
      new BenchTable(
          "updated_late",
          table -> table.create(table.lineItems(1)).delete().addCommits(1000).update());
  static final BenchTable SMALL = lineItems("small", table -> table.lineItems(0.25, 1000));
  static final BenchTable TINY = lineItems("tiny", table -> table.lineItems(0.01));
  static final BenchTable COW =
      new BenchTable("cow", table -> table.create("", table.lineItems(1)));
  static final BenchTable EMPTY =
      new BenchTable("empty", table -> table.create(table.lineItems(1).limit(0)));
  static final BenchTable MONTHLY =
      new BenchTable(
          "monthly",
          table ->
              table.create("PARTITIONED BY (months(l_shipdate))", table.lineItems(1).limit(0)));

  /** 200 part keys, scattered over all of them. */
  static final BenchTable KEYS =
      new BenchTable(
          "keys",
          table -> {
            long parts = Math.round(200_000 * table.scale());
            String key = "1 + pmod(xxhash64(id), " + parts + ") AS partkey";
            table.create(table.spark().range(0, 200, 1, 1).selectExpr(key));
          });

  static final BenchTable DELTA = inDelta("delta");
  static final BenchTable DELTA_SMALL = inDelta("delta_small");
  static final BenchTable DELTA_TINY = inDelta("delta_tiny");
  static final BenchTable DELTA_VARIANT = inDelta("delta_variant");

  static final BenchTable VARIANT =
      new BenchTable(
          "variant",
          table ->
              table
                  .create(TableWriter.mergeOnRead(3), asVariant(table.lineItems(0.25).limit(0)))
                  .sql(
                      "ALTER TABLE variant SET TBLPROPERTIES ('write.parquet.shred-variants' ="
                          + " 'true')")
                  .append(asVariant(table.lineItems(0.25))));

  /** {@link DeltaTable} writes such a table. */
  static BenchTable inDelta(String name) {
    return new BenchTable(DELTA_NAMESPACE + name, table -> {});
  }

  /** These rows, of which a tenth are deleted by deletion vectors. */
  static BenchTable lineItems(String name, Function<TableWriter, Dataset<Row>> rows) {
    return new BenchTable(name, table -> table.create(rows.apply(table)).delete());
  }

  private static Dataset<Row> nest(Dataset<Row> rows) {
    return rows.selectExpr(
        "l_orderkey",
        "l_linenumber",
        "struct(l_extendedprice, l_discount, l_tax) AS prices",
        "array(l_shipdate, l_commitdate, l_receiptdate) AS dates",
        "map('mode', l_shipmode, 'instruction', l_shipinstruct) AS shipping");
  }

  static Dataset<Row> asVariant(Dataset<Row> rows) {
    return rows.selectExpr(
        "l_orderkey", "l_linenumber", "l_tax", "to_variant_object(struct(*)) AS v");
  }

  boolean isDelta() {
    return name.startsWith(DELTA_NAMESPACE);
  }

  /** Whether a scan must read position or equality delete files, which an engine might cache. */
  boolean hasDeleteFiles() {
    return equals(POSITION) || equals(EQUALITY) || equals(Sweep.CDC);
  }

  @Override
  public String toString() {
    return name;
  }
}
