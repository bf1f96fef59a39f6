package io.serac.tests.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Settings;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Calls Iceberg's procedures with Serac on. */
final class Procedures {
  private Procedures() {}

  static Statement call(TestTable table, String procedure, String... arguments) {
    String catalog = table.name().substring(0, table.name().indexOf('.'));
    return table
        .query("CALL %s.system.%s(%s)".formatted(catalog, procedure, withTable(arguments)))
        .with(Settings.STRICT, true);
  }

  static String withTable(String... arguments) {
    return Stream.concat(Stream.of("table => '{t}'"), Stream.of(arguments))
        .collect(Collectors.joining(", "));
  }

  /** The {@code options} argument, from pairs written as {@code key=value}. */
  static String options(String... pairs) {
    return Stream.of(pairs)
        .map(pair -> "'" + pair.replace("=", "', '") + "'")
        .collect(Collectors.joining(", ", "options => map(", ")"));
  }

  static void expireAllButCurrent(TestTable table) {
    call(table, "expire_snapshots", "older_than => TIMESTAMP '2999-01-01 00:00:00'").run();
    assertThat(Storage.snapshots(table)).hasSize(1);
  }
}
