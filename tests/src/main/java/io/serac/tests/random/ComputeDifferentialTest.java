package io.serac.tests.random;

import static io.serac.tests.support.RowsAssert.assertSameRows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.serac.tests.random.RandomExpressions.Kind;
import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Failure;
import io.serac.tests.support.Leaks;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.Run;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Seeds;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random filters, projections, aggregates, limits and joins give Spark's rows, or fail where it
 * does.
 *
 * <p>The oracle is Spark over a copy of the rows in memory, since stock's readers have faults of
 * their own in the filters that they push down. Both sides read the rows in one task and in one
 * order, so even sums of floats agree.
 */
class ComputeDifferentialTest {
  private static final int ROWS = 400;
  private static final int QUERIES_OF_EACH_SHAPE = 4;
  private static final String ORACLE = "rows_in_memory";

  private Dice dice;
  private RandomExpressions expressions;
  private String source;
  private long nativeRows;

  static LongStream seeds() {
    return Seeds.ofSlowSuite(3);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void round(long seed) {
    dice = new Dice(seed);
    expressions = new RandomExpressions(dice);
    TestTable table = randomTable();
    source = copyInFormat(table, (int) (seed % 3));
    Spark.with(
        Map.of(Settings.ENABLED, "false", Settings.STOCK_VECTORIZATION, "false"),
        () -> {
          Spark.session().table(source).localCheckpoint().createOrReplaceTempView(ORACLE);
          return null;
        });

    for (int i = 0; i < QUERIES_OF_EACH_SHAPE; i++) {
      compare(seed, "SELECT id, %s FROM {t}".formatted(some(6, () -> expressions.any(3))));
      compare(seed, "SELECT id, st FROM {t} WHERE " + condition());
      compare(seed, aggregate());
      compare(seed, top());
    }
    compare(seed, join());
    // Comet reads plain Parquet itself.
    if (!(Spark.HAS_COMET && source.startsWith("parquet."))) {
      assertThat(nativeRows).as("rows computed natively").isGreaterThan(2 * ROWS);
    }
    Leaks.assertNone(table);
  }

  private TestTable randomTable() {
    TestTable table =
        TestTable.of(RandomExpressions.COLUMNS + ", id int")
            .withoutFileMetrics()
            .oneTask()
            .rowGroupRows(150)
            .pageRows(40)
            .create();
    // With few distinct values, the columns are dictionary-encoded.
    RandomValues values = new RandomValues(dice.seed(), dice.oneOf(12, 40, 100_000));
    List<List<Object>> rows = new ArrayList<>();
    for (List<Object> random : values.rows(table.iceberg().schema(), ROWS)) {
      List<Object> row = new ArrayList<>(random);
      row.set(row.size() - 1, rows.size());
      rows.add(row);
    }
    table.deletePositions(table.append(rows), position -> position % 7 == 3);
    return table;
  }

  private static String copyInFormat(TestTable table, int format) {
    String rows = "SELECT * FROM " + table.name();
    if (format == 0) {
      return table.name();
    } else if (format == 1) {
      return DeltaTable.of(rows).sql("DELETE FROM {t} WHERE id % 11 = 0").name();
    }
    String folder = Scratch.newPath("-parquet").toString();
    return Spark.with(
        Map.of(
            "spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED",
            "spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED"),
        () -> {
          Spark.sql("INSERT OVERWRITE DIRECTORY '%s' USING parquet %s".formatted(folder, rows));
          return "parquet.`" + folder + "`";
        });
  }

  private String condition() {
    return expressions.of(Kind.BOOLEAN, 3);
  }

  private String where() {
    return dice.oneIn(2) ? "" : " WHERE " + condition();
  }

  private String aggregate() {
    Supplier<String> function =
        () ->
            dice.oneOf(
                    "count(*)",
                    "count(%s)".formatted(dice.oneOf(expressions.any(2), "st", "i, s")),
                    "%s(%s)"
                        .formatted(
                            dice.oneOf("sum", "avg"), expressions.number(dice.between(0, 2))),
                    "%s(%s)"
                        .formatted(dice.oneOf("min", "max"), expressions.any(dice.between(0, 2))))
                + (dice.oneIn(4) ? " FILTER (WHERE %s)".formatted(condition()) : "");
    String keys = some(3, () -> expressions.any(dice.between(0, 2)));
    String functions = some(5, function);
    return dice.oneOf(
        "SELECT %s FROM {t}%s".formatted(functions, where()),
        "SELECT %s, %s FROM {t}%s GROUP BY ALL".formatted(keys, functions, where()),
        "SELECT %s, %s FROM {t} GROUP BY ALL".formatted(keys, functions),
        "SELECT DISTINCT %s FROM {t}%s".formatted(keys, where()),
        "SELECT b, count(DISTINCT %s), count(s) FROM {t} GROUP BY b".formatted(expressions.any(1)));
  }

  private String top() {
    Supplier<String> key =
        () ->
            expressions.any(dice.between(0, 1))
                + dice.oneOf(" ASC", " DESC")
                + dice.oneOf("", " NULLS FIRST", " NULLS LAST");
    return "SELECT * FROM {t}%s ORDER BY %s, id LIMIT %d"
        .formatted(where(), some(2, key), dice.oneOf(1, 5, 100));
  }

  private String join() {
    List<String> keys = dice.some(List.of("i", "l", "p", "w", "s", "dt", "ts", "d", "b"), 2);
    String on =
        keys.stream().map(key -> "a." + key + " = k." + key).collect(Collectors.joining(" AND "));
    return "SELECT /*+ BROADCAST(k) */ a.id FROM {t} a %s JOIN (SELECT * FROM %s WHERE id %% 50 = 1) k ON %s"
        .formatted(dice.oneOf("INNER", "LEFT SEMI", "LEFT", "LEFT ANTI"), ORACLE, on);
  }

  private String some(int most, Supplier<String> item) {
    return Stream.generate(item).limit(dice.between(1, most)).collect(Collectors.joining(", "));
  }

  private void compare(long seed, String sql) {
    Map<String, String> settings =
        Map.of(
            Settings.ANSI, Boolean.toString(dice.oneIn(3)),
            Settings.TIME_ZONE,
                dice.oneOf("UTC", "America/Sao_Paulo", "Asia/Kathmandu", "Australia/Lord_Howe"),
            Settings.ADAPTIVE, Boolean.toString(dice.oneIn(2)),
            // In small batches, one row that Spark has to evaluate leaves the others native.
            Settings.BATCH_SIZE, dice.oneOf("1", "7", "70", "32768"));
    Statement serac = Statement.sql(sql.replace("{t}", source)).with(Settings.STRICT, true);
    // Otherwise Serac may drop a row that Spark fails on, by another condition or by its rank.
    boolean seesEveryRow = !sql.contains("WHERE") && !sql.contains("LIMIT");
    try {
      Spark.with(
          settings, () -> check(Statement.sql(sql.replace("{t}", ORACLE)), serac, seesEveryRow));
    } catch (Exception | AssertionError e) {
      throw new AssertionError(
          "Repeat with -Dserac.seed=%d -Dserac.rounds=1%n%s%nwith %s"
              .formatted(seed, serac, settings),
          e);
    }
  }

  private Void check(Statement oracle, Statement serac, boolean seesEveryRow) {
    List<String> expected = new ArrayList<>();
    if (catchThrowable(() -> expected.addAll(oracle.runStock().rows())) == null) {
      Run run = serac.run();
      assertSameRows(serac, run.rows(), expected);
      nativeRows += run.total(Metrics.COMPUTED_ROWS);
      return null;
    }
    Throwable failure = catchThrowable(serac::run);
    if (failure != null || seesEveryRow) {
      assertThat(failure).as("Serac's failure").isNotNull();
      assertThat(new Failure(failure).messages()).doesNotContain("internal error", "io.serac");
    }
    return null;
  }
}
