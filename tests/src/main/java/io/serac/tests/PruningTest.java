package io.serac.tests;

import static io.serac.tests.support.Rows.row;
import static io.serac.tests.support.Rows.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Metrics;
import io.serac.tests.support.ObservedFileIo;
import io.serac.tests.support.Run;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import java.util.List;
import java.util.function.LongPredicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What need not be read is not read. */
class PruningTest {
  private static final int GROUPS = 4;
  private static final int GROUP_ROWS = 10_000;
  private static final int PAGE_ROWS = 500;
  private static final int COLUMNS = 5;
  private static final int ROWS = GROUPS * GROUP_ROWS;
  private static final int PAGES_A_COLUMN = ROWS / PAGE_ROWS;
  private static final int WANTED = 25_123;
  private static final String CHECKSUM = "SELECT count(*), bit_xor(xxhash64(*)) FROM {t}";

  private static final TestTable TABLE = table().create();

  /** Only {@code id} has useful bounds. Each other filter column is open to one other method. */
  private static final DataFile FILE =
      TABLE.append(
          rows(ROWS, i -> row(i, kind(i), scattered(i), scattered(i), "payload ".repeat(20) + i)));

  private static TableBuilder table() {
    return TestTable.of("id int, kind string, in_bloom int, needle int, payload string")
        .rowGroupRows(GROUP_ROWS)
        .pageRows(PAGE_ROWS)
        .property(TableProperties.PARQUET_COMPRESSION, "uncompressed")
        .property(TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX + "in_bloom", true)
        .property(TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES, 32 * 1024);
  }

  private static String kind(int id) {
    return id == WANTED ? "rare" : id % 2 == 0 ? "a" : "z";
  }

  /** A permutation of the ids, under which every page spans nearly all of them. */
  private static int scattered(int id) {
    return id * 7919 % ROWS;
  }

  private static Run findWanted(String filter) {
    Run run = TABLE.query("SELECT * FROM {t} WHERE " + filter).assertSameAsStock();
    assertThat(run.rows()).singleElement().asString().startsWith(WANTED + ",");
    return run;
  }

  private static TestTable withDeletes(TableBuilder builder, LongPredicate deleted) {
    TestTable table = builder.create();
    table.commit(List.of(FILE), List.of());
    table.deletePositions(FILE, deleted);
    return table;
  }

  @Test
  void nothingIsSkippedWithoutAReason() {
    Run run = TABLE.query(CHECKSUM + " WHERE needle >= 0").assertSameAsStock();

    assertThat(run.metric(Metrics.DATA_PAGES_READ)).isEqualTo(COLUMNS * PAGES_A_COLUMN);
    assertThat(run.metric(Metrics.ROW_GROUPS_SKIPPED) + run.metric(Metrics.PAGES_SKIPPED)).isZero();
  }

  @Test
  void columnsThatAreNotSelected() {
    Run run = TABLE.query("SELECT sum(id) FROM {t}").assertSameAsStock();

    assertThat(run.metric(Metrics.DATA_PAGES_READ)).isEqualTo(PAGES_A_COLUMN);
    assertThat(run.metric(Metrics.BYTES_READ)).isLessThan(FILE.fileSizeInBytes() / 10);
  }

  @Test
  void rowGroupsByStatisticsAndPagesByTheIndex() {
    Run run = findWanted("id = " + WANTED);

    assertThat(run.metric(Metrics.ROW_GROUPS_SKIPPED)).isEqualTo(GROUPS - 1);
    assertThat(run.metric(Metrics.PAGES_SKIPPED))
        .isGreaterThanOrEqualTo(GROUP_ROWS / PAGE_ROWS - 1);
    assertThat(run.metric(Metrics.DATA_PAGES_READ))
        .as("the filter column may be read twice")
        .isBetween((long) COLUMNS, COLUMNS + 1L);
  }

  @Test
  void rowGroupsByDictionary() {
    assertThat(findWanted("kind = 'rare'").metric(Metrics.ROW_GROUPS_SKIPPED))
        .isEqualTo(GROUPS - 1);
  }

  @Test
  void rowGroupsByBloomFilter() {
    assertThat(findWanted("in_bloom = " + scattered(WANTED)).metric(Metrics.ROW_GROUPS_SKIPPED))
        .isEqualTo(GROUPS - 1);
  }

  @Test
  void otherColumnsAreDecodedOnlyForSurvivingRows() {
    Run run = findWanted("needle = " + scattered(WANTED));

    assertThat(run.metric(Metrics.DATA_PAGES_READ)).isLessThanOrEqualTo(PAGES_A_COLUMN + COLUMNS);
    assertThat(run.metric(Metrics.BYTES_READ)).isLessThan(FILE.fileSizeInBytes() / 10);
    assertThat(run.metric("numOutputRows")).isLessThan(PAGE_ROWS);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "id > 35000",
        "kind IN ('rare', 'other')",
        "in_bloom IN (1, 2)",
        "kind IS NULL OR id < 9"
      })
  void neverMuchMoreThanStock(String filter) {
    Statement query = ObservedFileIo.observe(TABLE).query(CHECKSUM + " WHERE " + filter);
    ObservedFileIo.takeBytesRead(FILE);
    Run stock = query.runStock();
    long stockBytes = ObservedFileIo.takeBytesRead(FILE);

    query.assertRows(stock.rows());

    // The margin is for the page index and a generous read of the footer, not for a row group.
    assertThat(ObservedFileIo.takeBytesRead(FILE))
        .isLessThan(stockBytes + FILE.fileSizeInBytes() / 40);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void rowGroupsAndPagesWhoseRowsAreAllDeleted(int version) {
    TestTable table =
        withDeletes(table().version(version), p -> p < ROWS - 2 * PAGE_ROWS || p % 2 == 0);

    Run run = table.query(CHECKSUM).assertSameAsStock();

    assertThat(run.metric(Metrics.ROW_GROUPS_SKIPPED)).isEqualTo(GROUPS - 1);
    assertThat(run.metric(Metrics.DATA_PAGES_READ)).isEqualTo(2 * COLUMNS);
    assertThat(run.metric(Metrics.BYTES_READ)).isLessThan(FILE.fileSizeInBytes() / 10);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void countReadsNoDataPage(boolean split) {
    TableBuilder builder = split ? table().taskPerRowGroup() : table().oneTask();
    TestTable table = withDeletes(builder, position -> position % 10 == 3);

    Run run = table.query("SELECT count(*) FROM {t}").assertRows("36000");

    assertThat(run.tasks()).isEqualTo(split ? GROUPS : 1);
    assertThat(run.metric(Metrics.DATA_PAGES_READ)).isZero();
    assertThat(run.metric(Metrics.BYTES_READ)).isLessThan(FILE.fileSizeInBytes() / 10);
  }
}
