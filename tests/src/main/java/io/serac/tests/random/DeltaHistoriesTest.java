package io.serac.tests.random;

import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.DeltaTwins;
import io.serac.tests.support.Leaks;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Seeds;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random commands on random rows. Stock makes all changes to one Delta table, and stock and Serac
 * take turns at its twin.
 */
class DeltaHistoriesTest {
  private static final int COMMANDS = 5;

  static LongStream seeds() {
    return Seeds.ofSlowSuite(3);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void round(long seed) {
    Dice dice = new Dice(seed);
    RandomTable source = new RandomTable(dice);
    String copy = Scratch.newPath("").toString();
    Statement.of(
            "a copy of the rows",
            () -> {
              Spark.session()
                  .table(source.table().name())
                  .coalesce(1)
                  .selectExpr("monotonically_increasing_id() AS serial", "*")
                  .selectExpr("*", "int(serial % 3) AS bin")
                  .write()
                  .parquet(copy);
              return Spark.session().emptyDataFrame();
            })
        .with("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED")
        .with("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
        .with(Settings.STOCK_VECTORIZATION, false)
        .runStock();
    String rows = "SELECT * FROM parquet.`" + copy + "`";
    DeltaTable table =
        DeltaTable.empty()
            .sql(
                "CREATE TABLE {t} USING delta %s TBLPROPERTIES (%s, 'delta.columnMapping.mode' = '%s', 'delta.enableDeletionVectors' = %s, 'delta.enableChangeDataFeed' = %s) AS %s LIMIT 0"
                    .formatted(
                        dice.oneOf("", "PARTITIONED BY (bin)"),
                        DeltaTwins.STATS,
                        dice.oneOf("none", "name", "id"),
                        dice.oneIn(2),
                        dice.oneIn(3),
                        rows));
    DeltaTwins twins =
        DeltaTwins.of(table)
            .with("spark.sql.parquet.outputTimestampType", dice.oneOf("INT96", "TIMESTAMP_MICROS"))
            .with(
                "spark.sql.parquet.compression.codec",
                dice.oneOf("snappy", "zstd", "gzip", "uncompressed"))
            .with("parquet.block.size", dice.oneOf(5000, 1 << 27))
            .with("parquet.page.row.count.limit", dice.oneOf(7, 20_000))
            .with(Settings.SHUFFLE_PARTITIONS, 1)
            .with(Settings.FILTERED_ROWS, 1)
            .with(Settings.ADAPTIVE, dice.oneIn(2))
            .with(Settings.BATCH_SIZE, dice.oneOf(7, 32_768))
            // How files are packed into tasks depends on their sizes, which differ between twins.
            .with("spark.sql.files.openCostInBytes", 1 << 28)
            .with("spark.sql.files.maxPartitionBytes", 1 << 27)
            .with("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED")
            .with("spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED");

    twins.change("INSERT INTO {t} " + rows + " WHERE serial % 4 > 0");
    for (int step = 0; step < COMMANDS; step++) {
      String some = "pmod(hash(serial, %d), %d) = 0".formatted(step, dice.oneOf(2, 9));
      String command =
          dice.oneOf(
              "DELETE FROM {t} WHERE " + some,
              "UPDATE {t} SET bin = (bin + 1) % 3 WHERE " + some,
              "MERGE INTO {t} t USING (%s WHERE %s) s ON t.serial = s.serial WHEN MATCHED AND s.bin = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
                  .formatted(rows, some),
              dice.oneOf("OPTIMIZE {t}", "REORG TABLE {t} APPLY (PURGE)"));
      twins.with(Settings.ENABLED, !dice.oneIn(4)).change(command);
    }

    twins.assertSame("SELECT * FROM {t} UNION ALL SELECT * FROM {t} VERSION AS OF 1");
    twins
        .serac()
        .query("SELECT * FROM {t}")
        .mayReadNothing()
        .assertSameAs(twins.stock().query("SELECT * FROM {t}"));
    Leaks.assertNone(twins.serac().folder());
  }
}
