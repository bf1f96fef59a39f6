package io.serac.tests.support;

import static io.serac.tests.support.Rows.row;

import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;

/** The plainest fixture: rising ids, each with a string made from it. */
public final class Numbers {
  private Numbers() {}

  public static TableBuilder table() {
    return TestTable.of("id bigint, data string");
  }

  public static List<List<Object>> rows(int from, int until) {
    return Rows.rows(until - from, i -> row((long) from + i, "row " + (from + i)));
  }

  /** What {@code SELECT id, data} prints for the ids below a limit that are still live. */
  public static List<String> expected(int until, LongPredicate live) {
    return LongStream.range(0, until)
        .filter(live)
        .mapToObj(id -> id + ", 'row " + id + "'")
        .toList();
  }
}
