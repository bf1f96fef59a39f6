package io.serac.tests.maintenance;

import io.serac.tests.support.Spark;
import io.serac.tests.support.TestTable;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * Lets a rival act at an exact point of another operation: when that has written its files and
 * validated its commit, or just after the commit. Rivals use the plain table, so do not race.
 */
final class Race {
  private static final String CATALOG = "racing";
  private static final Map<String, Race> BY_NAME = new ConcurrentHashMap<>();

  private final TestTable table;
  private final Queue<Runnable> before = new ConcurrentLinkedQueue<>();
  private final Queue<Runnable> after = new ConcurrentLinkedQueue<>();

  private Race(TestTable table) {
    this.table = table;
  }

  static Race on(Ledger ledger) {
    Spark.addCatalog(CATALOG, Map.of("catalog-impl", RacingCatalog.class.getName()));
    Race race = new Race(ledger.table().through(CATALOG));
    BY_NAME.put(TableIdentifier.parse(race.table.name()).name(), race);
    return race;
  }

  static Race named(String table) {
    return Objects.requireNonNull(BY_NAME.get(table));
  }

  /** Each attempt to commit is preceded by the next of these rivals. */
  Race beforeCommit(Runnable rival) {
    before.add(rival);
    return this;
  }

  /** Each commit that lands is followed by the next of these rivals. */
  Race afterCommit(Runnable rival) {
    after.add(rival);
    return this;
  }

  /** The table whose commits meet the rivals. */
  TestTable table() {
    return table;
  }

  int rivalsLeft() {
    return before.size() + after.size();
  }

  void around(Runnable commit) {
    Optional.ofNullable(before.poll()).ifPresent(Runnable::run);
    commit.run();
    Optional.ofNullable(after.poll()).ifPresent(Runnable::run);
  }
}
