package io.serac.tests.write.support;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import io.serac.tests.support.Twins;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Two equal tables, of which stock writes one and Serac the other.
 *
 * <p>Every write is proven to have been native and to have left a sound table, from which stock
 * then reads the same rows as from its own.
 */
public final class TwinTables {
  private final Twins twins;
  private final Map<String, String> settings = new HashMap<>();
  private final Map<String, String> seracSettings = new HashMap<>();
  private String contents = "SELECT * FROM {t}";

  private TwinTables(Twins twins) {
    this.twins = twins;
  }

  public static TwinTables of(TableBuilder empty) {
    return of(empty::create);
  }

  public static TwinTables of(Supplier<TestTable> fixture) {
    return new TwinTables(Twins.of(fixture));
  }

  /** Tables of {@link Numbers} with ids from zero up, in files that stock wrote. */
  public static TwinTables ofNumbers(TableBuilder empty, int files, int rowsPerFile) {
    return of(empty)
        .each(
            table -> {
              for (int file = 0; file < files; file++) {
                table.appendPartitioned(Numbers.rows(file * rowsPerFile, (file + 1) * rowsPerFile));
              }
            });
  }

  /** A query of the rows that {@link Numbers} has for these ids, in one task. */
  public static String numbers(long from, long until) {
    return "SELECT id, concat('row ', id) AS data FROM range(%d, %d, 1, 1)".formatted(from, until);
  }

  public TestTable stock() {
    return twins.stock();
  }

  public TestTable serac() {
    return twins.serac();
  }

  /** Changes a session setting for the writes that follow. */
  public TwinTables with(String setting, Object value) {
    settings.put(setting, value.toString());
    return this;
  }

  /** As {@link #with}, for a setting under which stock's table would be no reference. */
  public TwinTables withOnSerac(String setting, Object value) {
    seracSettings.put(setting, value.toString());
    return this;
  }

  /** Changes the query by which the tables are compared after each write. */
  public TwinTables comparedBy(String query) {
    contents = query;
    return this;
  }

  /** For tables too large to compare row by row. */
  public TwinTables comparedByDigest() {
    return comparedBy("SELECT count(*), bit_xor(xxhash64(*)) FROM {t}");
  }

  /** Compares which rows share a file, and their order in it, by the column {@code id}. */
  public void assertSameLayout() {
    assertSame(
        "SELECT array_sort(collect_list(struct(_pos, id))).id FROM (SELECT _file f, _pos, id FROM"
            + " {t}) GROUP BY f");
  }

  public TwinTables each(Consumer<TestTable> action) {
    action.accept(stock());
    action.accept(serac());
    return this;
  }

  /** Runs a command on both tables with Serac off. */
  public TwinTables prepare(String command) {
    return each(table -> table.sql(command));
  }

  public Commits write(String command) {
    return write(table -> table.query(command));
  }

  public Commits write(Function<TestTable, Statement> command) {
    return change(command, table -> Commit.natively(table, command.apply(table)));
  }

  /** As {@link #write}, for a command that may have no data file or DV to write. */
  public Commits run(String command) {
    return change(
        table -> table.query(command), table -> Commit.strictly(table, table.query(command)));
  }

  /** Runs a command with Serac on but not strict, and asks only for stock's rows. */
  public Commits runLeniently(Function<TestTable, Statement> command) {
    return change(command, table -> Commit.of(table, command.apply(table)::run));
  }

  public void assertSame(String query) {
    twins.assertSame(query);
  }

  private Commits change(
      Function<TestTable, Statement> command, Function<TestTable, Commit> onSerac) {
    Commits commits =
        Spark.with(
            settings,
            () ->
                new Commits(
                    Commit.onStock(stock(), command.apply(stock())),
                    Spark.with(seracSettings, () -> onSerac.apply(serac()))));
    assertSame(contents);
    return commits;
  }
}
