package io.serac.tests.random;

import io.serac.tests.support.Seeds;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.util.SnapshotUtil;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Over random histories, each commit's changes are the difference from its parent on stock. */
class ChangeFeedDifferentialTest {
  static LongStream seeds() {
    return Seeds.ofSlowSuite(5);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void round(long seed) {
    Dice dice = new Dice(seed);
    RandomTable random = new RandomTable(dice);
    TestTable table = random.table();
    List<String> history = new ArrayList<>(List.of(random.toString()));
    for (int steps = dice.between(2, 5); steps > 0; steps--) {
      Statement command =
          table
              .query(command(dice, random))
              .with(Settings.ENABLED, dice.oneIn(2))
              .with(Settings.STOCK_VECTORIZATION, false)
              .with(Settings.STOCK_DELETE_CACHE, false);
      command =
          command.toString().contains("serac.system")
              ? command.with(Settings.ENABLED, true)
              : command;
      history.add(command.toString());
      command.run();
    }
    String columns =
        table.iceberg().schema().columns().stream()
            .map(column -> "`" + column.name() + "`")
            .collect(
                Collectors.joining(
                    ", ",
                    "concat(_file, ' ', _pos), ",
                    random.hasLineage() ? ", _row_id, _last_updated_sequence_number" : ""));
    String select =
        "SELECT _change_type, _change_ordinal, _commit_snapshot_id, "
            + columns
            + " FROM {t}.changes";
    String filter = " WHERE `" + random.firstColumn() + "` >= 1";
    try {
      table
          .query(select)
          .with(Settings.BATCH_SIZE, dice.oneOf(7, 32_768))
          .assertRows(expected(table, columns, ""));
      table.query(select + filter).mayReadNothing().assertRows(expected(table, columns, filter));
    } catch (Exception | AssertionError e) {
      throw new AssertionError(
          "Repeat with -Dserac.seed=%d -Dserac.rounds=1%n%s"
              .formatted(seed, String.join("\n", history)),
          e);
    }
  }

  private static String command(Dice dice, RandomTable random) {
    TestTable table = random.table();
    String mode = dice.oneOf("merge-on-read", "merge-on-read", "copy-on-write");
    table
        .iceberg()
        .updateProperties()
        .set("write.delete.mode", mode)
        .set("write.update.mode", mode)
        .commit();
    String key = "`" + random.firstColumn() + "`";
    String some = " WHERE pmod(hash(%s), 5) = %d".formatted(key, dice.between(0, 4));
    Long parent = table.iceberg().currentSnapshot().parentId();
    return switch (dice.between(0, 7)) {
      case 0, 1 -> "DELETE FROM {t}" + some;
      case 2 -> "DELETE FROM {t} WHERE " + key + " < 2";
      case 3 -> table.call("rewrite_data_files", "options => map('rewrite-all', 'true')");
      case 4 ->
          random.hasLineage()
              ? "CALL serac.system.convert_equality_deletes('{t}')"
              : table.call("rewrite_manifests", "use_caching => false");
      case 5 ->
          table.call(
              "rollback_to_snapshot",
              "snapshot_id => " + Objects.requireNonNullElse(parent, table.snapshotId()) + "L");
      default -> "UPDATE {t} SET " + key + " = " + dice.between(0, 3) + some;
    };
  }

  private static List<String> expected(TestTable table, String columns, String filter) {
    List<Snapshot> snapshots = new ArrayList<>();
    SnapshotUtil.currentAncestors(table.iceberg()).forEach(snapshot -> snapshots.add(0, snapshot));
    List<String> changes = new ArrayList<>();
    Map<String, String> before = Map.of();
    int ordinal = 0;
    for (Snapshot snapshot : snapshots) {
      Map<String, String> after = rowsByPlace(table, snapshot, columns, filter);
      if (!snapshot.operation().equals("replace")) {
        String commit = ordinal++ + ", " + snapshot.snapshotId() + ", ";
        onlyIn(before, after).forEach(row -> changes.add("'DELETE', " + commit + row));
        onlyIn(after, before).forEach(row -> changes.add("'INSERT', " + commit + row));
      }
      before = after;
    }
    return changes;
  }

  /** A branch is read with the table's present schema, as the feed is. */
  private static Map<String, String> rowsByPlace(
      TestTable table, Snapshot snapshot, String columns, String filter) {
    String branch = "at" + snapshot.snapshotId();
    if (table.iceberg().snapshot(branch) == null) {
      table.iceberg().manageSnapshots().createBranch(branch, snapshot.snapshotId()).commit();
    }
    String unpushed = filter.replaceFirst("WHERE (.*)", "WHERE array_contains(array($1), true)");
    return table
        .query("SELECT " + columns + " FROM {t}.branch_" + branch + unpushed)
        .with(Settings.STOCK_VECTORIZATION, false)
        .runStock()
        .rows()
        .stream()
        .collect(Collectors.toMap(row -> row.substring(0, row.indexOf("', ")), row -> row));
  }

  private static Stream<String> onlyIn(Map<String, String> rows, Map<String, String> others) {
    return rows.keySet().stream().filter(place -> !others.containsKey(place)).map(rows::get);
  }
}
