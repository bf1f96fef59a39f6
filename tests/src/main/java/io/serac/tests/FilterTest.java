package io.serac.tests;

import static io.serac.tests.support.Io.pathOf;
import static io.serac.tests.support.Rows.row;
import static io.serac.tests.support.Rows.rows;
import static java.util.stream.Collectors.joining;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.ParquetFooter;
import io.serac.tests.support.Primitives;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.SqlLiterals;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Type;
import org.apache.parquet.format.ColumnChunk;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The reader drops only rows that Spark's own filter would. The oracle is Spark on a scan to which
 * nothing is pushed, and the manifests hold no bounds, so that all pruning is the reader's.
 */
class FilterTest {
  private static final int ROWS = 400;
  private static final int DISTINCT = 150;
  private static final Schema SCHEMA = Primitives.schema();
  private static final TestTable ALL_TYPES = sortedAndShuffled();

  /** A sorted plain file with bloom filters, where bounds bite, and a dictionary-encoded one. */
  private static TestTable sortedAndShuffled() {
    TableBuilder builder = prunable(TestTable.of(SCHEMA)).withoutDictionaries();
    builder.property(TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES, 1024);
    SCHEMA
        .columns()
        .forEach(
            column ->
                builder.property(
                    TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX + column.name(),
                    true));
    TestTable table = builder.create();
    List<List<Object>> values = new RandomValues(10, DISTINCT).rows(SCHEMA, ROWS);
    List<List<Object>> columns =
        IntStream.range(0, SCHEMA.columns().size())
            .mapToObj(
                c ->
                    values.stream()
                        .map(row -> row.get(c))
                        .sorted(Comparator.nullsFirst(FilterTest::compare))
                        .toList())
            .toList();
    table.append(rows(ROWS, i -> columns.stream().map(column -> column.get(i)).toList()));

    table.iceberg().updateProperties().remove("parquet.enable.dictionary").commit();
    table.deletePositions(table.append(rows(ROWS, i -> values.get(i / 10))), p -> p % 9 == 0);
    return table;
  }

  @SuppressWarnings("unchecked")
  private static int compare(Object left, Object right) {
    return left instanceof byte[] bytes
        ? Arrays.compareUnsigned(bytes, (byte[]) right)
        : ((Comparable<Object>) left).compareTo(right);
  }

  private static TableBuilder prunable(TableBuilder builder) {
    return builder.withoutFileMetrics().rowGroupRows(100).pageRows(20).oneTask();
  }

  /** Runs one scan for each filter, all in one statement. */
  private static void assertFiltersAsSparkDoes(TestTable table, String columns, String... filters) {
    String pushed =
        IntStream.range(0, filters.length)
            .mapToObj(i -> "SELECT \"%s\", %s FROM {t} WHERE %1$s".formatted(filters[i], columns))
            .collect(joining(" UNION ALL "));
    String verdicts =
        Stream.of(filters).map("if(%1$s, \"%1$s\", null)"::formatted).collect(joining(", "));
    String unpushed =
        "SELECT passed, %s FROM (SELECT *, _pos, explode(array(%s)) passed FROM {t}) WHERE passed IS NOT NULL"
            .formatted(columns, verdicts);

    // Generating code for so many scans would take most of the test's time.
    Statement.of(
            "filters on " + columns, () -> Spark.session().sql(pushed.replace("{t}", table.name())))
        .with(Settings.CODEGEN, false)
        .assertSameAs(table.query(unpushed).with(Settings.STOCK_VECTORIZATION, false));
  }

  @ParameterizedTest
  @FieldSource("io.serac.tests.support.Primitives#TYPES")
  void comparisons(Type type) {
    String column = Primitives.columnName(type);
    RandomValues values = new RandomValues(11, DISTINCT);
    String[] filters =
        Stream.of(
                "c = %s",
                "c < %s",
                "c <= %s",
                "c > %s",
                "c >= %s",
                "c <> %s",
                "NOT c <=> %s",
                "c IN (%s, %s)",
                "c NOT IN (%s, %s)",
                "c IS NULL")
            .map(filter -> filter.replace("c ", column + " "))
            .map(
                filter ->
                    filter.formatted(
                        SqlLiterals.of(values.value(type), type),
                        SqlLiterals.of(values.value(type), type)))
            .toArray(String[]::new);

    assertFiltersAsSparkDoes(ALL_TYPES, column + ", c_int, _pos", filters);
  }

  @Test
  void combinations() {
    assertFiltersAsSparkDoes(
        ALL_TYPES,
        "c_int, c_string, c_long, _pos",
        "c_int > 0 AND c_string < 'c'",
        "c_int < -900 OR c_string > 'dd'",
        "NOT (c_int > 0 OR c_long IS NULL)",
        "NOT (c_int BETWEEN -500 AND 500 AND c_boolean)",
        "c_int > 900 OR length(c_string) = 3",
        "c_int IN (null, 0) OR c_int = c_long",
        "c_int IN ("
            + IntStream.range(0, 300).mapToObj(Integer::toString).collect(joining(", "))
            + ")",
        "c_string LIKE 'ab%'",
        "c_string NOT LIKE 'a%'",
        "c_string LIKE '%a'",
        "_pos BETWEEN 95 AND 105 AND c_int IS NOT NULL");
  }

  @ParameterizedTest
  @ValueSource(strings = {"float", "double"})
  void nanIsLargestAndTheZerosAreEqual(String type) {
    double nan = Double.NaN;
    double[][] pages = {{3, nan}, {3, 3}, {nan, nan}, {-0.0, -0.0}, {0, 0}, {-1, -0.0}, {0, 1}};
    for (TableBuilder builder :
        List.of(TestTable.of("x " + type), TestTable.of("x " + type).withoutDictionaries())) {
      TestTable table = prunable(builder).rowGroupRows(40).create();
      table.append(
          rows(
              pages.length * 60,
              i -> {
                double x = pages[i / 60][i % 2];
                return type.equals("float") ? row((float) x) : row(x);
              }));

      assertFiltersAsSparkDoes(
          table,
          "x, _pos",
          "x <> 3",
          "x > 5",
          "NOT x < 5",
          "x = 0",
          "x >= 0",
          "x <= " + type + "('-0.0')",
          "x < 0",
          "x IN (0, 7)",
          "x NOT IN (0, 3)",
          "x = " + type + "('NaN')",
          "x <> " + type + "('NaN')");
    }
  }

  @Test
  void stringsOrderByTheirBytesAndBoundsAreTruncated() {
    String prefix = "p".repeat(100);
    // In UTF-16 the mountain, a surrogate pair, comes before the fullwidth letter. In UTF-8, after.
    List<String> strings = List.of("", "a", prefix + "a", prefix + "b", "é", "Ａ", "🏔");
    TestTable table = prunable(TestTable.of("s string")).withoutDictionaries().create();
    table.append(rows(strings.size() * 60, i -> row(strings.get(i / 60))));

    assertFiltersAsSparkDoes(
        table,
        "s, _pos",
        "s > 'Ａ'",
        "s < '🏔'",
        "s > 'z'",
        "s = ''",
        "s = '" + prefix + "b'",
        "s > '" + prefix + "a'",
        "s LIKE '" + prefix + "b%'",
        "s NOT LIKE '" + prefix + "a%'",
        "s = cast(x'ff' AS string)",
        "s < cast(x'ff' AS string)");
  }

  static List<Named<Consumer<ColumnChunk>>> omissions() {
    Consumer<ColumnChunk> noColumnIndex =
        chunk -> {
          chunk.unsetColumn_index_offset();
          chunk.unsetColumn_index_length();
        };
    Consumer<ColumnChunk> noPageIndex =
        noColumnIndex
            .andThen(ColumnChunk::unsetOffset_index_offset)
            .andThen(ColumnChunk::unsetOffset_index_length);
    return List.of(
        Named.of("column index", noColumnIndex),
        Named.of("page index", noPageIndex),
        Named.of(
            "null counts",
            noPageIndex.andThen(chunk -> chunk.getMeta_data().getStatistics().unsetNull_count())),
        Named.of("statistics", chunk -> chunk.getMeta_data().unsetStatistics()),
        Named.of("encoding statistics", chunk -> chunk.getMeta_data().unsetEncoding_stats()));
  }

  @ParameterizedTest
  @MethodSource("omissions")
  void aFileThatLacks(Consumer<ColumnChunk> omission) {
    // The dictionary overflows in each row group, so it does not hold all of the group's values.
    TestTable table =
        prunable(Numbers.table()).property(TableProperties.PARQUET_DICT_SIZE_BYTES, 100).create();
    Path file =
        pathOf(
            table
                .files()
                .data(
                    rows(
                        ROWS,
                        i ->
                            row(
                                i % 50 == 7 ? null : (long) i,
                                i % 100 < 50 ? "common" : "row " + i))));
    ParquetFooter.editChunks(file, omission);
    table.deletePositions(table.register(file), p -> p % 3 == 0 || p / 60 == 2);

    assertFiltersAsSparkDoes(
        table, "id, data, _pos", "id IS NULL", "id > 333", "NOT id <=> 5", "data = 'row 290'");
  }
}
