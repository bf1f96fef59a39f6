package io.serac.bench;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.spark.sql.SparkSession;

/** Times the queries outside Spark: in DuckDB, and as the bare decompression of their pages. */
public final class References {
  static final String DUCKDB = "duckdb";
  static final String FLOOR = "floor";

  private static final String Q6 = "l_quantity,l_extendedprice,l_discount,l_shipdate";

  /** The queries that need all pages of some columns, and next to no others. */
  private static final Map<String, String> WHOLE_COLUMNS =
      Map.of(
          "scan",
          "*",
          "scan-nested",
          "*",
          "q6",
          Q6,
          "q6-position",
          Q6,
          "q6-equality",
          Q6 + ",l_orderkey,l_linenumber",
          "needle",
          "l_partkey");

  private References() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Options options = new Options().parse(arguments);
    Results results = new Results(new Store(Store.Route.LOCAL, options.scale).folder());
    try (SparkSession spark = LocalSpark.start(options.scale)) {
      Warehouse warehouse = new Warehouse(spark, options.scale);
      for (Workload workload : options.workloads()) {
        if (workload instanceof Query query
            && query.tables().size() == 1
            && !query.table().isDelta()) {
          warehouse.prepare(query.table());
          Table table = warehouse.load(query.table());
          String metadata =
              ((HasTableOperations) table).operations().current().metadataFileLocation();
          time(
              results,
              DUCKDB,
              query,
              List.of(
                  System.getProperty("serac.python"),
                  "benches/python/time_duckdb.py",
                  query.table().name(),
                  metadata,
                  query.sql()));
          String columns = WHOLE_COLUMNS.get(query.name());
          if (columns != null) {
            List<String> command =
                new ArrayList<>(
                    List.of(
                        "cargo",
                        "run",
                        "--quiet",
                        "--release",
                        "--package",
                        "serac-benches",
                        columns));
            try (var splits = table.newScan().planFiles()) {
              splits.forEach(split -> command.add(split.file().location()));
            }
            time(results, FLOOR, query, command);
          }
        }
      }
    }
  }

  /** The command prints its median seconds. A reference that cannot run a query has no figure. */
  private static void time(Results results, String series, Query query, List<String> command)
      throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    String seconds =
        new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip();
    boolean ran = process.waitFor() == 0;
    System.out.printf("%-20s %s: %s%n", query.name(), series, ran ? seconds : "failed");
    results.save(series, query.name(), ran ? Double.parseDouble(seconds) : 0);
  }
}
