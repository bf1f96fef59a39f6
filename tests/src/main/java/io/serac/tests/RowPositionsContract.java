package io.serac.tests;

import static io.serac.tests.support.Io.pathOf;
import static io.serac.tests.support.TestTable.positions;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Run;
import io.serac.tests.support.Settings;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.junit.jupiter.api.Test;

/**
 * Positions count from the start of the file, whatever is split off, pruned or skipped. It holds
 * for each way of storing deleted positions. In these tables a row's id is its position.
 */
abstract class RowPositionsContract {
  private static final int ROWS = 1000;
  private static final int GROUP_ROWS = 200;

  abstract int formatVersion();

  final TableBuilder numbers() {
    return Numbers.table().version(formatVersion()).rowGroupRows(GROUP_ROWS).pageRows(20);
  }

  private static TestTable withDeletes(TableBuilder builder, LongPredicate deleted) {
    TestTable table = builder.create();
    table.deletePositions(table.append(Numbers.rows(0, ROWS)), deleted);
    return table;
  }

  private static List<String> idsAndPositions(LongPredicate live) {
    return LongStream.range(0, ROWS).filter(live).mapToObj(id -> id + ", " + id).toList();
  }

  @Test
  void deleteInTheLastOfSeveralSplits() {
    TestTable table = withDeletes(numbers().taskPerRowGroup(), position -> position == 950);

    Run run = table.query("SELECT id, _pos FROM {t}").assertRows(idsAndPositions(id -> id != 950));

    assertThat(run.tasks()).isEqualTo(ROWS / GROUP_ROWS);
  }

  @Test
  void prunedRowGroupsAdvanceThePosition() {
    TestTable table = withDeletes(numbers(), position -> position % 3 == 0);

    table
        .query("SELECT id, _pos FROM {t} WHERE id >= 650")
        .assertRows(idsAndPositions(id -> id >= 650 && id % 3 != 0));
    table
        .query("SELECT id, _pos FROM {t} WHERE id IN (1, 3, 433, 998)")
        .assertRows("1, 1", "433, 433", "998, 998");
  }

  @Test
  void deleteThatMatchesOnlyLatePages() {
    TestTable table = withDeletes(numbers(), position -> position == 5 || position == 975);

    table.query("DELETE FROM {t} WHERE id BETWEEN 970 AND 984").runNative();

    assertThat(table.query("SELECT id, _pos FROM {t}").runStock().rows())
        .isEqualTo(idsAndPositions(id -> id != 5 && (id < 970 || id > 984)));
  }

  @Test
  void splitsSmallerThanARowGroup() {
    TestTable table = numbers().splitSize(300).create();
    // With no split offsets in the manifest, Iceberg cuts the file at fixed intervals.
    DataFile file = table.register(pathOf(table.files().data(Numbers.rows(0, ROWS))));
    table.deletePositions(file, position -> position % 10 == 9);

    Run run =
        table.query("SELECT id, _pos FROM {t}").assertRows(idsAndPositions(id -> id % 10 != 9));

    assertThat(run.tasks()).isGreaterThan(2 * ROWS / GROUP_ROWS);
    table.query("SELECT count(*) FROM {t}").assertRows("900");
  }

  @Test
  void laterSplitsSeeDeletesThatFinishedSplitsShared() {
    TestTable table =
        withDeletes(numbers().rowGroupRows(50).taskPerRowGroup(), position -> position % 2 == 0);

    Run run =
        table.query("SELECT id, _pos FROM {t}").assertRows(idsAndPositions(id -> id % 2 == 1));

    assertThat(run.tasks()).isEqualTo(20);
  }

  @Test
  void oneDeleteFileForTwoDataFiles() {
    TestTable table = numbers().create();
    DataFile first = table.append(Numbers.rows(0, 100));
    DataFile second = table.append(Numbers.rows(100, 200));
    table.append(Numbers.rows(200, 300));
    // Equal counts, so that only their offsets tell two deletion vectors apart.
    table.deletePositions(
        Map.of(first, positions(first, p -> p < 10), second, positions(second, p -> p >= 90)));

    table
        .query("SELECT * FROM {t}")
        .assertRows(Numbers.expected(300, id -> id >= 10 && (id < 190 || id >= 200)));
  }

  @Test
  void onlyTheFirstRowOfManyBatches() {
    withDeletes(numbers(), position -> position == 0)
        .query("SELECT id, _pos FROM {t}")
        .with(Settings.BATCH_SIZE, 32)
        .assertRows(idsAndPositions(id -> id != 0));
  }

  @Test
  void wholeBatchesAndRowGroupsDeleted() {
    LongPredicate deleted = position -> position < 450 || position >= 600 && position != 799;

    withDeletes(numbers(), deleted)
        .query("SELECT id, _pos FROM {t}")
        .with(Settings.BATCH_SIZE, 10)
        .assertRows(idsAndPositions(deleted.negate()));
  }

  @Test
  void noDataColumn() {
    TestTable table = withDeletes(numbers().taskPerRowGroup(), position -> position % 4 != 1);

    table.query("SELECT count(*) FROM {t}").assertRows("250");
    table.query("SELECT _pos, _pos FROM {t}").assertRows(idsAndPositions(id -> id % 4 == 1));
    table.query("SELECT _file FROM {t}").assertSameAsStock();
  }

  @Test
  void positionsPastTheEndOfTheFile() {
    TestTable table = numbers().create();
    DataFile file = table.append(Numbers.rows(0, 10));
    table.deletePositions(Map.of(file, new long[] {3, 10, 70_000, (1L << 32) + 4}));

    table.query("SELECT * FROM {t}").assertRows(Numbers.expected(10, id -> id != 3));
    table.query("SELECT count(*) FROM {t}").assertRows("9");
  }
}
