package io.serac.tests.random;

import static io.serac.tests.support.RowsAssert.assertSameRows;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Run;
import io.serac.tests.support.Seeds;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The keys of joins filter other scans without changing the result, in any tree of joins. */
class RandomJoinsTest {
  private static final int QUERIES = 8;

  /** Each is small enough to filter those after it. Both keys repeat, and are sometimes null. */
  private static final List<TestTable> TABLES =
      Stream.of(12, 60, 300)
          .map(
              rows ->
                  TestTable.of("a bigint, b bigint, v bigint")
                      .create()
                      .sql(
                          ("INSERT INTO {t} SELECT nullif(id * 7 %% 90, 14), nullif(id * 11 %% 70,"
                                  + " 22), id FROM range(0, %d, 1, 1)")
                              .formatted(rows)))
          .toList();

  private Dice dice;

  static LongStream seeds() {
    return Seeds.ofSlowSuite(2);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void round(long seed) {
    dice = new Dice(seed);
    int filtered = 0;
    for (int i = 0; i < QUERIES; i++) {
      // The outermost join can always give its keys to the other side.
      String sql =
          "SELECT * FROM (%s) l JOIN (SELECT a FROM %s WHERE v %% 3 = 1) r USING (a)"
              .formatted(relation(dice.between(1, 2)), TABLES.get(0).name());
      Statement query =
          Statement.sql(sql)
              .with(Settings.FILTERED_ROWS, 1)
              .with(Settings.BROADCAST_THRESHOLD, dice.oneOf(-1, -1, 500, 2000))
              .with(Settings.ADAPTIVE, dice.oneIn(2));
      try {
        // Adaptive execution drops the scans from the plan of an empty join, so none is demanded.
        Run run = query.with(Settings.STRICT, true).run();
        assertSameRows(query, run.rows(), query.runStock().rows());
        filtered += run.plan().contains("JoinKeys") || run.plan().contains("might_contain") ? 1 : 0;
      } catch (Exception | AssertionError e) {
        throw new AssertionError(
            "Repeat with -Dserac.seed=%d -Dserac.rounds=1%n%s".formatted(seed, query), e);
      }
    }
    assertThat(filtered).as("queries in which keys filtered a scan").isPositive();
  }

  /** A query with the columns a, b and v. */
  private String relation(int depth) {
    if (depth == 0) {
      String filter = dice.oneOf("", " WHERE v % 2 = 0", " WHERE b > 30");
      return "SELECT * FROM " + dice.pick(TABLES).name() + filter;
    } else if (dice.oneIn(4)) {
      return dice.oneOf(
              "SELECT a, max(b) AS b, count(*) AS v FROM (%s) GROUP BY a",
              "SELECT min(a) AS a, b, sum(v) AS v FROM (%s) GROUP BY b",
              "SELECT b AS a, a AS b, v FROM (%s)",
              "SELECT a, b, bigint(rank() OVER (PARTITION BY b ORDER BY v)) AS v FROM (%s)",
              "SELECT * FROM (%s) ORDER BY v, a, b LIMIT 20")
          .formatted(relation(depth - 1));
    }
    String type = dice.oneOf("INNER", "INNER", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI");
    String other = type.contains(" ") ? "l" : "r";
    return "SELECT %s.%s AS a, %s.b, l.v FROM (%s) l %s JOIN (%s) r ON l.%s %s r.%s"
        .formatted(
            dice.oneOf("l", other),
            dice.oneOf("a", "b"),
            other,
            relation(depth - 1),
            type,
            relation(dice.between(0, depth - 1)),
            dice.oneOf("a", "b"),
            dice.oneOf("=", "=", "<=>"),
            dice.oneOf("a", "b"));
  }
}
