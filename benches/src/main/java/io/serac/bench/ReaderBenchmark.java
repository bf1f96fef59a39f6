package io.serac.bench;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.SparkSession;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Serac's partition reader against Iceberg's, on the table with deletion vectors. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 5)
@Measurement(iterations = 5, time = 5)
public class ReaderBenchmark {
  /** The columns to read. */
  public enum Columns {
    ALL("*"),
    Q6("l_quantity, l_extendedprice, l_discount, l_shipdate");

    private final String list;

    Columns(String list) {
      this.list = list;
    }
  }

  @Param public Columns columns = Columns.ALL;

  @Param({"STOCK", "SERAC"})
  public Engine engine = Engine.STOCK;

  @Param("2")
  public double scale;

  private SparkSession spark;
  private PlannedScan scan;

  @Setup
  public void start() {
    spark = LocalSpark.start(scale);
    new Warehouse(spark, scale).prepare(BenchTable.DV);
    scan = plan(engine);
  }

  @Benchmark
  public long readEveryValue() throws IOException {
    return scan.read();
  }

  /** Runs last, so that the other engine's vectors stay out of the measured code's JIT profile. */
  @TearDown
  public void compareAndStop() throws IOException {
    try {
      long stock = plan(Engine.STOCK).read();
      long serac = plan(Engine.SERAC).read();
      if (serac != stock) {
        throw new IllegalStateException("Serac's digest is " + serac + ", stock's " + stock);
      }
    } finally {
      spark.stop();
    }
  }

  private PlannedScan plan(Engine reader) {
    return new PlannedScan(spark, reader, "SELECT " + columns.list + " FROM " + BenchTable.DV);
  }
}
