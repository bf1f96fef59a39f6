package io.serac.tests.delta;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Run;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * Delta's commands write the same over a native scan: stock changes one twin, and Serac the other.
 */
class DeltaCommandsTest {
  /** Delta gives new rows their ids in the order of its tasks. */
  private static final String ROWS =
      "SELECT *, if(data = 'new', 0, _metadata.row_id), _metadata.row_commit_version";

  private static final String MERGE =
      """
      MERGE INTO {t} t USING (SELECT id * 37 AS id FROM range(0, 400, 1, 1)) s ON t.id = s.id
      WHEN MATCHED AND t.id % 2 = 0 THEN DELETE
      WHEN MATCHED THEN UPDATE SET data = 'merged'
      WHEN NOT MATCHED THEN INSERT (id, data) VALUES (s.id, 'new')
      """;

  @Test
  void eachCommandInTurn() {
    DeltaTable stock =
        DeltaTable.of(
            "SELECT id, concat('row ', id) AS data FROM range(0, 12000, 1, 2)",
            "'delta.enableRowTracking' = 'true'",
            "'delta.columnMapping.mode' = 'name'");
    DeltaTable serac = stock.copy();

    // The first matches only late pages, and the others add to its vector.
    change(stock, serac, "DELETE FROM {t} WHERE id BETWEEN 5800 AND 5850 OR id = 11990");
    change(stock, serac, "UPDATE {t} SET data = 'updated' WHERE id % 11 = 3");
    change(stock, serac, MERGE);
    assertThat(serac.files(".bin")).isNotEmpty();
    assertSame(stock, serac, ROWS + ", if(data LIKE 'row%', _metadata.row_index, 0) FROM {t}");

    change(stock, serac, "REORG TABLE {t} APPLY (PURGE)");
    change(stock, serac, "DELETE FROM {t} WHERE id % 13 = 0");
    change(stock, serac, "OPTIMIZE {t}");
    change(stock, serac, "DELETE FROM {t} WHERE id % 17 = 0");
    serac.sql(
        Map.of("spark.databricks.delta.retentionDurationCheck.enabled", "false"),
        "VACUUM {t} RETAIN 0 HOURS");
    assertThat(serac.files(".bin")).hasSize(1);
    assertSame(stock, serac, ROWS + " FROM {t}");
  }

  @Test
  void withoutVectorsFilesAreRewrittenWhole() {
    DeltaTable stock =
        DeltaTable.empty().sql("CREATE TABLE {t} USING delta AS " + DeltaTable.numbers(0, 6000));
    DeltaTable serac = stock.copy();

    change(stock, serac, "DELETE FROM {t} WHERE id = 5000");
    change(stock, serac, "UPDATE {t} SET data = null WHERE id = 3");

    assertSame(stock, serac, "SELECT * FROM {t}");
    assertThat(serac.files(".bin")).isEmpty();
  }

  @Test
  void aPartitionedTableWithOneFileLeftToStock() {
    String rows = "SELECT id, id %% 2 AS part, DATE '%s' AS `7d` FROM range(%d, %d, 1, 1)";
    DeltaTable stock =
        DeltaTable.empty()
            .create(
                "PARTITIONED BY (part)",
                rows.formatted("2020-01-01", 0, 900),
                "'delta.columnMapping.mode' = 'id'")
            .sql(
                Map.of("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY"),
                "INSERT INTO {t} " + rows.formatted("1200-01-01", 900, 1800))
            .sql("DELETE FROM {t} WHERE id % 5 = 0");
    DeltaTable serac = stock.copy();
    String delete = "DELETE FROM {t} WHERE id % 7 = 0 AND `7d` > DATE '1000-01-01'";

    stock.sql(delete);
    Run run = serac.query(delete).run();

    assertThat(List.of(run.metric(Metrics.SPLITS), run.metric(Metrics.STOCK_SPLITS)))
        .allMatch(splits -> splits > 0);
    assertSame(stock, serac, "SELECT *, _metadata.row_index FROM {t}");
  }

  private static void change(DeltaTable stock, DeltaTable serac, String command) {
    stock.sql(command);
    serac.query(command).with("spark.sql.files.maxPartitionBytes", 40_000).runNative();
  }

  private static void assertSame(DeltaTable stock, DeltaTable serac, String query) {
    List<String> expected = stock.query(query).runStock().rows().stream().sorted().toList();
    assertThat(serac.query(query).runStock().rows().stream().sorted().toList())
        .isNotEmpty()
        .isEqualTo(expected);
  }
}
