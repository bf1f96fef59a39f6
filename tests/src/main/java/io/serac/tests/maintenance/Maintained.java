package io.serac.tests.maintenance;

import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;

/** The result of one call of {@code maintain}. */
record Maintained(List<Row> rows) {
  static Maintained call(String table, String... arguments) {
    String all =
        Stream.concat(Stream.of("table => '" + table + "'"), Stream.of(arguments))
            .collect(Collectors.joining(", "));
    return Spark.with(
        Map.of(Settings.STRICT, "true"),
        () ->
            new Maintained(
                Spark.session().sql("CALL serac.system.maintain(" + all + ")").collectAsList()));
  }

  /** Each step as its name and its status. */
  List<String> steps() {
    return rows.stream().map(row -> row.getString(0) + ": " + row.getString(1)).toList();
  }

  String reason(int step) {
    return rows.get(step).getString(2);
  }

  long bytes(int step) {
    return rows.get(step).getLong(3);
  }

  /** A figure before and after a step. */
  List<Long> change(int step, String figure) {
    return Stream.of(4, 5)
        .map(column -> rows.get(step).<String, Long>getJavaMap(column).get(figure))
        .toList();
  }
}
