package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Primitives;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.Feed;
import io.serac.tests.write.support.FileMetrics;
import io.serac.tests.write.support.TwinTables;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts and bounds in the manifest equal those that stock's writer gives for the same rows. */
class FileMetricsTest {
  private static final String MODE = TableProperties.DEFAULT_WRITE_METRICS_MODE;
  private static final String COLUMN_MODE = TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX;
  private static final Schema SCHEMA = Primitives.schema();
  private static final TestTable SOURCE =
      Feed.source(SCHEMA, new RandomValues(7, 300).rows(SCHEMA, 600));

  @ParameterizedTest
  @ValueSource(strings = {"none", "counts", "truncate(1)", "truncate(100)", "full"})
  void modes(String mode) {
    TwinTables twins = TwinTables.of(TestTable.of(SCHEMA).property(MODE, mode).rowGroupRows(100));

    FileMetrics.assertSame(twins.write(Feed.BATCHES.insertFrom(SOURCE)));
  }

  @Test
  void modesOfSingleColumns() {
    TableBuilder table =
        TestTable.of(SCHEMA)
            .property(MODE, "counts")
            .property(COLUMN_MODE + "c_string", "full")
            .property(COLUMN_MODE + "c_binary", "truncate(2)")
            .property(COLUMN_MODE + "c_double", "none");
    // A sorted column has bounds whatever the default.
    TwinTables twins =
        TwinTables.of(table).prepare("ALTER TABLE {t} WRITE LOCALLY ORDERED BY c_long");

    FileMetrics.assertSame(twins.write(Feed.ROWS.insertFrom(SOURCE)));
  }

  @Test
  void onlyTheFirstColumnsOfAWideTable() {
    TableBuilder table =
        TestTable.of(SCHEMA).property(TableProperties.METRICS_MAX_INFERRED_COLUMN_DEFAULTS, 4);

    Commits commits = TwinTables.of(table).write(Feed.BATCHES.insertFrom(SOURCE));

    FileMetrics.assertSame(commits);
    assertThat(commits.serac().dataFile().valueCounts()).hasSize(4);
  }

  @Test
  void floatingPoint() {
    List<String> cases =
        List.of(
            "'NaN', 'NaN', 'NaN'",
            "'NaN', '3', null",
            "'3', '-1', 'NaN'",
            "'NaN', null, null",
            "'0.0', '0.0', '0.0'",
            "'-0.0', '-0.0', '-0.0'",
            "'0.0', '-0.0', '0.0'",
            "'-0.0', '5', null",
            "'-5', '-0.0', null",
            "'0.0', '5', null",
            "'Infinity', '-Infinity', 'NaN'");
    List<String> columns = new ArrayList<>();
    List<String> values = new ArrayList<>();
    for (String type : List.of("float", "double")) {
      for (String triple : cases) {
        columns.add("c%d %s".formatted(columns.size(), type));
        values.add("%s(array(%s)[int(id DIV 100)])".formatted(type, triple));
      }
    }
    TwinTables twins = TwinTables.of(TestTable.of(String.join(", ", columns)).rowGroupRows(100));

    FileMetrics.assertSame(
        twins.write(
            "INSERT INTO {t} SELECT " + String.join(", ", values) + " FROM range(0, 300, 1, 1)"));

    twins.assertSame("SELECT * FROM {t} WHERE c1 > 5 OR c13 <> 3");
    twins.assertSame("SELECT * FROM {t} WHERE c16 = 0.0D AND c7 <= 0");
  }

  /** Each column's extreme value is in the last row, and so in the last row group. */
  @ParameterizedTest
  @ValueSource(strings = {"truncate(16)", "full"})
  void boundsThatAreHardToTruncate(String mode) {
    List<String> strings =
        List.of(
            "repeat('z', 100)",
            "repeat('z', 3000)",
            "repeat('z', 16)",
            "repeat('氷', 40)",
            "repeat(string(x'f48fbfbf'), 20)",
            "concat('z', repeat(string(x'f48fbfbf'), 20))",
            "repeat(string(x'ed9fbf'), 20)",
            "repeat('A', 3000)",
            "''");
    List<String> binaries =
        List.of(
            "unhex(repeat('ff', 40))",
            "unhex(repeat('ff', 16))",
            "unhex(concat('fe', repeat('ff', 90)))",
            "x''");
    List<String> columns = new ArrayList<>();
    List<String> values = new ArrayList<>();
    for (String extreme : Stream.concat(strings.stream(), binaries.stream()).toList()) {
      String type = strings.contains(extreme) ? "string" : "binary";
      columns.add("c%d %s".formatted(columns.size(), type));
      values.add("if(id = 299, %s, %s(concat('m', id)))".formatted(extreme, type));
    }
    TwinTables twins =
        TwinTables.of(
            TestTable.of(String.join(", ", columns)).property(MODE, mode).rowGroupRows(100));

    Commits commits =
        twins.write(
            "INSERT INTO {t} SELECT " + String.join(", ", values) + " FROM range(0, 300, 1, 1)");

    FileMetrics.assertSame(commits);
    String matches =
        IntStream.range(0, 7)
            .mapToObj(i -> "c" + i + " = " + strings.get(i))
            .collect(Collectors.joining(" AND "));
    assertThat(
            twins
                .serac()
                .query("SELECT 1 FROM {t} WHERE c9 >= x'ffff' AND " + matches)
                .runStock()
                .rows())
        .hasSize(1);
  }

  @Test
  void splitOffsetsAreThoseOfTheRowGroups() {
    TwinTables twins = TwinTables.of(Numbers.table().rowGroupRows(100).taskPerRowGroup());

    Commits commits = twins.write("INSERT INTO {t} " + TwinTables.numbers(0, 450));

    commits.each(
        commit ->
            assertThat(commit.dataFile().splitOffsets())
                .hasSize(5)
                .isEqualTo(commit.parquet().rowGroupOffsets()));
  }

  @Test
  void columnSizesAreThoseOfTheChunks() {
    Commits commits =
        TwinTables.of(Numbers.table()).write("INSERT INTO {t} " + TwinTables.numbers(0, 450));

    commits.each(
        commit ->
            assertThat(commit.dataFile().columnSizes())
                .containsEntry(1, commit.parquet().chunk("id").getTotal_compressed_size())
                .containsEntry(2, commit.parquet().chunk("data").getTotal_compressed_size()));
  }
}
