package io.serac.bench;

import static io.serac.bench.BenchTable.DV;
import static io.serac.bench.BenchTable.EQUALITY;
import static io.serac.bench.BenchTable.NESTED;
import static io.serac.bench.BenchTable.POSITION;
import static io.serac.bench.BenchTable.UPDATED;
import static io.serac.bench.Query.select;

import java.util.List;

/** Every workload, by name. */
final class Workloads {
  private Workloads() {}

  static List<Workload> all(double scale) {
    // Keys that exist at any scale. TPC-H uses only the first 8 of every 32 order keys.
    long part = Math.min(12_345, Math.round(100_000 * scale));
    long order = Math.round(2_000_000 * scale) / 32 * 32 + 1;
    return List.of(
        select("scan", DV, "*"),
        q6("q6", DV),
        select("needle", DV, "*").where("l_partkey = " + part),
        select("point", DV, "*").where("l_orderkey = " + order),
        select("count", DV, "count(*)"),
        q6("q6-position", POSITION),
        q6("q6-equality", EQUALITY),
        select("scan-nested", NESTED, "*"),
        select("changed-rows", UPDATED, "*, _row_id").where("_last_updated_sequence_number > 2"));
  }

  static Workload named(String name, double scale) {
    List<Workload> all = all(scale);
    for (Workload workload : all) {
      if (workload.name().equals(name)) {
        return workload;
      }
    }
    throw new IllegalArgumentException(
        "Unknown workload "
            + name
            + ", expected one of "
            + all.stream().map(Workload::name).toList());
  }

  private static Query q6(String name, BenchTable table) {
    return select(name, table, "sum(l_extendedprice * l_discount) AS revenue")
        .where(
            """
            l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
            AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24
            """);
  }
}
