package io.serac.tests.delta;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Corpus;
import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Run;
import io.serac.tests.support.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Deletion vectors in every form, whole and damaged. */
class DeltaVectorsTest {
  private static final int ROWS = 5000;
  private static final String ALL = "SELECT id, data FROM {t}";
  private static final LongPredicate DELETED = id -> id % 7 == 0 || (id > 1000 && id < 3500);
  private static final long[] POSITIONS = LongStream.range(0, ROWS).filter(DELETED).toArray();
  private static final DeltaTable WHOLE = DeltaTable.ofNumbers(ROWS);
  private static final DeltaTable TABLE =
      WHOLE.copy().sql("DELETE FROM {t} WHERE id % 7 = 0 OR (id > 1000 AND id < 3500)");

  @Test
  void byRelativePath() {
    Run run = TABLE.query(ALL).assertRows(Numbers.expected(ROWS, DELETED.negate()));

    assertThat(TABLE.files(".bin")).hasSize(1);
    assertThat(run.metric(Metrics.DELETED_BY_VECTORS)).isEqualTo(POSITIONS.length);
    assertThat(run.metric(Metrics.ROW_GROUPS_SKIPPED) + run.metric(Metrics.PAGES_SKIPPED))
        .isPositive();
    assertThat(run.plan()).contains("SeracColumnarToRow").doesNotContain("is_row_deleted");
  }

  @ParameterizedTest
  @CsvSource({"true, PORTABLE", "true, OLD", "false, PORTABLE", "false, OLD"})
  void inlineOrByAbsolutePathInEitherLayout(boolean isInline, Log.Layout layout) {
    DeltaTable table = WHOLE.copy();
    byte[] bitmap = layout.serialize(POSITIONS);
    Log.setVector(
        table,
        isInline ? Log.inline(bitmap, POSITIONS.length) : Log.absolute(bitmap, POSITIONS.length));

    Run run = table.query(ALL).assertSameAsStock();

    assertThat(run.rows()).hasSize(ROWS - POSITIONS.length);
  }

  @Test
  void anEmptyVector() {
    DeltaTable table = WHOLE.copy();
    Log.setVector(table, Log.inline(new byte[0], 0));

    table.query(ALL).assertRows(Numbers.expected(ROWS, id -> true));
  }

  @Test
  void aTableWithNone() {
    DeltaTable plain =
        DeltaTable.empty().sql("CREATE TABLE {t} USING delta AS " + DeltaTable.numbers(0, 10));

    plain.query(ALL).assertRows(Numbers.expected(10, id -> true));
    WHOLE.query(ALL).assertRows(Numbers.expected(ROWS, id -> true));
  }

  @Test
  void positionsCountFromTheStartOfASplitAndPrunedFile() {
    Run run =
        TABLE
            .query(
                "SELECT count(*), max(id - _metadata.row_index), min(id - _metadata.row_index) FROM"
                    + " {t} WHERE id > 3600")
            .with("spark.sql.files.maxPartitionBytes", 5000)
            .assertRows("1199, 0, 0");

    assertThat(run.metric(Metrics.SPLITS)).isGreaterThan(3);
  }

  @Test
  void aCountReadsNoPage() {
    Run run =
        TABLE
            .query("SELECT count(*) FROM {t}")
            .with("spark.databricks.delta.optimizeMetadataQuery.enabled", false)
            .assertRows(Integer.toString(ROWS - POSITIONS.length));

    assertThat(run.metric(Metrics.DATA_PAGES_READ)).isZero();
  }

  @Test
  void throughHadoop() {
    TABLE
        .query(ALL)
        .with(Settings.LOCAL_IO, false)
        .assertRows(Numbers.expected(ROWS, DELETED.negate()));
  }

  @ParameterizedTest
  @CsvSource({"4, length", "6, magic", "30, CRC"})
  void damageNamesTheFileAndTheCause(int offset, String cause) throws IOException {
    DeltaTable table = TABLE.copy();
    Path vector = table.files(".bin").get(0);
    byte[] bytes = Files.readAllBytes(vector);
    bytes[offset] ^= 1;
    Files.write(vector, bytes);

    assertThat(table.query(ALL).failure().messages()).contains(vector.getFileName() + ": ", cause);
  }

  @Test
  void aWrongCardinalityOrAMissingVectorIsAnError() throws IOException {
    DeltaTable miscounted = WHOLE.copy();
    Log.setVector(miscounted, Log.inline(Log.Layout.PORTABLE.serialize(1, 2), 3));
    DeltaTable lost = TABLE.copy();
    Path vector = lost.files(".bin").get(0);
    Files.delete(vector);

    assertThat(miscounted.query(ALL).failure().messages())
        .contains(
            miscounted.files(".parquet").get(0).getFileName().toString(),
            "cardinality is 2, expected 3");
    assertThat(lost.query(ALL).failure().messages()).contains(vector.getFileName().toString());
  }

  static Stream<Arguments> corpus() {
    return Stream.of(
        Arguments.of("basic-dv-no-checkpoint", "id", LongStream.range(2, 10)),
        Arguments.of(
            "log-replay-dv-key-cases",
            "id",
            LongStream.range(0, 50).filter(id -> id > 14 || id % 7 != 0)),
        Arguments.of(
            "dv-with-columnmapping",
            "col1",
            LongStream.range(0, 50).filter(id -> id >= 30 || id % 2 != 0)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("corpus")
  void tablesOfOtherWriters(String name, String column, LongStream expected) {
    DeltaTable table = new DeltaTable(Corpus.resolve("delta/" + name).normalize()).copy();

    table
        .query("SELECT " + column + " FROM {t}")
        .assertRows(expected.mapToObj(Long::toString).toList());
    table.query("SELECT * FROM {t}").assertSameAsStock();
  }
}
