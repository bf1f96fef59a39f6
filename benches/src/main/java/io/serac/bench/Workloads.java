package io.serac.bench;

import static io.serac.bench.BenchTable.COW;
import static io.serac.bench.BenchTable.DELTA;
import static io.serac.bench.BenchTable.DV;
import static io.serac.bench.BenchTable.EMPTY;
import static io.serac.bench.BenchTable.EQUALITY;
import static io.serac.bench.BenchTable.KEYS;
import static io.serac.bench.BenchTable.MONTHLY;
import static io.serac.bench.BenchTable.NESTED;
import static io.serac.bench.BenchTable.POSITION;
import static io.serac.bench.BenchTable.SMALL;
import static io.serac.bench.BenchTable.TINY;
import static io.serac.bench.BenchTable.UPDATED;
import static io.serac.bench.Query.select;

import io.serac.bench.Write.Output;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Every workload, by name. */
final class Workloads {
  /** The workloads that the group {@code main} lacks, and that Comet therefore does not run. */
  private static final Set<String> NOT_IN_MAIN =
      Set.of(
          // Comet 1.2 takes over ten minutes for one run of it.
          "q6-equality",
          "group-many",
          "changes",
          "delete-unshuffled",
          "merge-newest",
          "merge-cow",
          "update-cow",
          "delete-cow",
          "merge-small",
          "insert-partitioned",
          "ingest-partitioned",
          "compact-sort",
          "compact-zorder",
          "convert",
          "q6-converted",
          "delta-delete",
          "delta-merge",
          "delta-insert",
          "delta-optimize",
          "delta-small",
          "delta-reorg");

  private Workloads() {}

  private static List<Workload> statements(double scale) {
    // Keys that exist at any scale. TPC-H uses only the first 8 of every 32 order keys.
    long part = Math.min(12_345, Math.round(100_000 * scale));
    long order = Math.round(2_000_000 * scale) / 32 * 32 + 1;
    return List.of(
        select("scan", DV, "*"),
        q6("q6", DV),
        select("needle", DV, "*").where("l_partkey = " + part),
        select("point", DV, "*").where("l_orderkey = " + order),
        select("count", DV, "count(*)"),
        select(
                "group",
                DV,
                """
                l_shipmode, year(l_shipdate), count(*), sum(l_extendedprice * (1 - l_discount)),
                avg(l_quantity), max(l_receiptdate)
                """)
            .followedBy("GROUP BY 1, 2"),
        select("group-many", DV, "l_partkey, l_suppkey, l_shipmode, sum(l_quantity)")
            .followedBy("GROUP BY 1, 2, 3"),
        select("top", DV, "*")
            .followedBy("ORDER BY l_extendedprice DESC, l_orderkey, l_linenumber LIMIT 100"),
        select("like", DV, "*").where("l_comment LIKE '%frays sleep%'"),
        new Query(
            "lookup-join",
            List.of(DV, KEYS),
            "SELECT dv.* FROM dv JOIN keys ON l_partkey = partkey"),
        q6("q6-position", POSITION),
        q6("q6-equality", EQUALITY),
        select("scan-nested", NESTED, "*"),
        select("changed-rows", UPDATED, "*, _row_id").where("_last_updated_sequence_number > 2"),
        new Changes("changes", UPDATED),
        delete("delete"),
        delete("delete-unshuffled").againstStockWith("spark.sql.iceberg.distribution-mode", "none"),
        Write.of("update", DV, Output.BOTH, TableWriter.update(DV.name(), scale)),
        Write.of("merge", DV, Output.BOTH, new Upsert(DV)),
        Write.of("merge-newest", DV, Output.BOTH, Upsert.ofNewest(DV)),
        Write.of("merge-cow", COW, Output.DATA, Upsert.ofNewest(COW)),
        Write.of("update-cow", COW, Output.DATA, TableWriter.update(COW.name(), scale)),
        Write.of("delete-cow", COW, Output.DATA, "DELETE FROM cow WHERE l_partkey = " + part),
        Write.of("merge-small", TINY, Output.BOTH, new StreamedUpserts(TINY)),
        insert("insert", EMPTY),
        insert("insert-partitioned", MONTHLY),
        ingest("ingest", EMPTY),
        ingest("ingest-partitioned", MONTHLY),
        compact("compact", DV),
        compact("compact-small", SMALL),
        sortedCompaction("compact-sort", "l_shipdate, l_partkey"),
        sortedCompaction("compact-zorder", "zorder(l_shipdate, l_partkey)"),
        Write.of("convert", EQUALITY, Output.NONE, new Conversion(compaction(EQUALITY))),
        Write.of(
            "q6-converted", EQUALITY, Output.NONE, new Conversion.ThenQuery(q6("q6", EQUALITY))),
        q6("delta-q6", DELTA),
        select("delta-scan", DELTA, "*"),
        Write.of(
            "delta-delete",
            DELTA,
            Output.NONE,
            "DELETE FROM " + DELTA + " WHERE l_partkey % 10 = 3"),
        Write.of("delta-merge", DELTA, Output.DATA, Upsert.ofNewest(DELTA)),
        Write.of("delta-insert", COW, Output.DATA, DeltaTable.loadOfHalf()).into(DELTA),
        Write.of("delta-reorg", DELTA, Output.DATA, "REORG TABLE " + DELTA + " APPLY (PURGE)"),
        Write.of(
            "delta-optimize",
            BenchTable.DELTA_SMALL,
            Output.DATA,
            "OPTIMIZE " + BenchTable.DELTA_SMALL),
        Write.of("delta-small", BenchTable.DELTA_TINY, Output.DATA, DeltaTable::changeFewRows));
  }

  /** Reads of shredded variants, which only Spark 4 can run. */
  private static List<Workload> variantReads() {
    String paths =
        "variant_get(v, '$.l_partkey', 'bigint'), variant_get(v, '$.l_shipmode', 'string')";
    return List.of(
        select("variant-paths", BenchTable.VARIANT, paths),
        select("delta-variant-paths", BenchTable.DELTA_VARIANT, paths),
        select("delta-variant-json", BenchTable.DELTA_VARIANT, "to_json(v)"));
  }

  /**
   * The workloads of one name, which is a workload's own, {@code all}, {@code main}, {@code tpch},
   * {@code equality-tpch}, {@code delta-tpch}, {@code variant} or {@code sweep}.
   */
  static List<Workload> named(String name, double scale) {
    Map<String, List<Workload>> known = new LinkedHashMap<>();
    List<Workload> everything =
        Stream.concat(statements(scale).stream(), Tpch.queries(Tpch.Format.VECTORS, scale).stream())
            .toList();
    known.put("all", everything);
    for (Tpch.Format format : Tpch.Format.values()) {
      known.put(format.group(), Tpch.queries(format, scale));
    }
    known.put(
        "main",
        everything.stream().filter(workload -> !NOT_IN_MAIN.contains(workload.name())).toList());
    known.put("sweep", Sweep.all());
    known.put("variant", variantReads());
    List<Workload> feeds =
        List.of(
            new Changes("changes-tenfold", BenchTable.UPDATED_TENFOLD),
            new Changes("changes-late", BenchTable.UPDATED_LATE));
    Stream.concat(List.copyOf(known.values()).stream(), Stream.of(feeds))
        .flatMap(List::stream)
        .forEach(workload -> known.put(workload.name(), List.of(workload)));
    List<Workload> found = known.get(name);
    if (found == null) {
      throw new IllegalArgumentException(
          "Unknown workload " + name + ", expected one of " + known.keySet());
    }
    return found;
  }

  private static Query q6(String name, BenchTable table) {
    return select(name, table, "sum(l_extendedprice * l_discount) AS revenue")
        .where(
            """
            l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
            AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24
            """);
  }

  private static Write delete(String name) {
    return Write.of(name, DV, Output.VECTORS, "DELETE FROM dv WHERE l_partkey % 10 = 3");
  }

  private static Write insert(String name, BenchTable target) {
    return Write.of(name, DV, Output.DATA, "INSERT INTO " + target + " SELECT * FROM dv")
        .into(target);
  }

  private static Write ingest(String name, BenchTable target) {
    Write.Command insert = spark -> spark.sql("INSERT INTO " + target + " SELECT * FROM plain");
    Write.Command load = new ParquetFolder("plain", spark -> spark.table(COW.name()), insert);
    return Write.of(name, COW, Output.DATA, load).into(target);
  }

  private static Write compact(String name, BenchTable table) {
    return Write.of(name, table, Output.DATA, compaction(table));
  }

  private static Write sortedCompaction(String name, String order) {
    String strategy = "strategy => 'sort', sort_order => '" + order + "'";
    return Write.of(name, DV, Output.DATA, compaction(DV, strategy));
  }

  private static String compaction(BenchTable table) {
    return compaction(table, "strategy => 'binpack'");
  }

  private static String compaction(BenchTable table, String strategy) {
    return """
    CALL bench.system.rewrite_data_files(table => 'bench.%s', %s,
      options => map('rewrite-all', 'true', 'target-file-size-bytes', '%d'))
    """
        .formatted(table, strategy, 160 << 20);
  }
}
