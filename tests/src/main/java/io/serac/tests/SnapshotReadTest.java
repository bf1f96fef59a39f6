package io.serac.tests;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.time.Instant;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Time travel, branches, tags and incremental reads. */
class SnapshotReadTest {
  private static final TestTable TABLE = Numbers.table().create();
  private static long firstAppend;
  private static long secondAppend;

  @BeforeAll
  static void makeHistory() {
    TABLE.append(Numbers.rows(0, 10));
    firstAppend = TABLE.snapshotId();
    TABLE.append(Numbers.rows(10, 20));
    secondAppend = TABLE.snapshotId();
    TABLE
        .sql("ALTER TABLE {t} CREATE TAG whole")
        .sql("ALTER TABLE {t} CREATE BRANCH audit")
        .sql("DELETE FROM {t}.branch_audit WHERE id % 2 = 1")
        .sql("DELETE FROM {t} WHERE id % 2 = 0");
  }

  @Test
  void byVersion() {
    TABLE
        .query("SELECT * FROM {t} VERSION AS OF " + firstAppend)
        .assertRows(Numbers.expected(10, id -> true));
  }

  @Test
  void byTime() {
    Instant time = Instant.ofEpochMilli(TABLE.iceberg().snapshot(secondAppend).timestampMillis());

    TABLE
        .query("SELECT * FROM {t} TIMESTAMP AS OF '" + time + "'")
        .assertRows(Numbers.expected(20, id -> true));
  }

  @Test
  void byTag() {
    TABLE
        .query("SELECT * FROM {t} VERSION AS OF 'whole'")
        .assertRows(Numbers.expected(20, id -> true));
  }

  @Test
  void branchesWithDifferentDeletesOfTheSameFiles() {
    TABLE.query("SELECT * FROM {t}").assertRows(Numbers.expected(20, id -> id % 2 == 1));
    TABLE
        .query("SELECT * FROM {t}.branch_audit")
        .assertRows(Numbers.expected(20, id -> id % 2 == 0));
  }

  @Test
  void twoSnapshotsInOneQuery() {
    TABLE
        .query("SELECT * FROM {t} VERSION AS OF 'whole' EXCEPT SELECT * FROM {t}")
        .with(Settings.BROADCAST_THRESHOLD, -1)
        .assertRows(Numbers.expected(20, id -> id % 2 == 0));
  }

  @Test
  void incremental() {
    Statement.of(
            "the appends between two snapshots",
            () ->
                Spark.session()
                    .read()
                    .option("start-snapshot-id", firstAppend)
                    .option("end-snapshot-id", secondAppend)
                    .table(TABLE.name()))
        .assertRows(Numbers.expected(20, id -> id >= 10));
  }
}
