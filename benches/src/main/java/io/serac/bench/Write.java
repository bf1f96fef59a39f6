package io.serac.bench;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/**
 * A statement that reads {@code table} and changes {@code target}.
 *
 * @param stockSettings session settings for the runs on stock alone
 */
record Write(
    String name,
    BenchTable table,
    BenchTable target,
    Output output,
    Command command,
    Map<String, String> stockSettings)
    implements Workload {

  /** What a write does. */
  interface Command {
    /** Gets the input ready, outside the timing. It is called before every run. */
    default void setUp(SparkSession spark) {}

    void run(SparkSession spark);
  }

  /** The kinds of file that a write adds. */
  enum Output {
    VECTORS("seracPositionsDeleted"),
    /** Serac's write nodes do not run, and no row's values change. */
    NONE,
    DATA("seracRowsWritten"),
    BOTH("seracPositionsDeleted", "seracRowsWritten");

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> metrics;

    Output(String... metrics) {
      this.metrics = List.of(metrics);
    }

    /** The SQL metrics that are positive if Serac wrote these files, and absent otherwise. */
    List<String> metrics() {
      return metrics;
    }
  }

  static Write of(String name, BenchTable table, Output output, Command command) {
    return new Write(name, table, table, output, command, Map.of());
  }

  static Write of(String name, BenchTable table, Output output, String sql) {
    return of(name, table, output, spark -> spark.sql(sql));
  }

  Write into(BenchTable other) {
    return new Write(name, table, other, output, command, stockSettings);
  }

  Write againstStockWith(String setting, String value) {
    return new Write(name, table, target, output, command, Map.of(setting, value));
  }

  @Override
  public List<BenchTable> tables() {
    return Stream.of(table, target).distinct().toList();
  }

  @Override
  public void run(SparkSession spark) {
    command.run(spark);
  }

  /** Sums up the target as stock reads it. Where no data was written, the keys tell everything. */
  Checksum outcome(SparkSession spark) {
    if (command instanceof Conversion.ThenQuery then) {
      // It changes nothing when it runs, so what counts is the engine's own answer.
      return Checksum.of(spark.sql(then.query().sql()));
    }
    Engine.STOCK.select(spark);
    spark.catalog().refreshTable(target.toString());
    String columns =
        output == Output.VECTORS || output == Output.NONE ? "l_orderkey, l_linenumber" : "*";
    return Checksum.of(spark.sql("SELECT " + columns + " FROM " + target));
  }
}
