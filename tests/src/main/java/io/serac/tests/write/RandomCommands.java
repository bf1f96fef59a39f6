package io.serac.tests.write;

import io.serac.tests.write.support.Commands;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;

/** A seeded sequence of commands for one table, in which no id is ever used twice. */
final class RandomCommands {
  static final String COLUMNS =
      "id bigint, k int, s string, d decimal(12,2), f double, day date, n struct<a: int, l:"
          + " array<string>>";

  private static final List<String> PARTITION_FIELDS =
      List.of("k", "bucket(3, id)", "truncate(1, s)", "years(day)", "bucket(2, d)");

  private final SplittableRandom random;
  private final Set<String> partitionFields = new HashSet<>();
  private long nextId;

  RandomCommands(long seed) {
    random = new SplittableRandom(seed);
  }

  boolean oneIn(int odds) {
    return random.nextInt(odds) == 0;
  }

  @SafeVarargs
  final <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  String insert() {
    return "INSERT INTO {t} " + newRows();
  }

  String write() {
    return switch (random.nextInt(10)) {
      case 0, 1 -> insert();
      case 2, 3, 4 -> "DELETE FROM {t} WHERE " + condition();
      case 5, 6 -> "UPDATE {t} SET " + assignment() + " WHERE " + condition();
      case 7, 8 -> merge();
      default -> oneIn(3) ? "INSERT OVERWRITE {t} " + newRows() : Commands.compaction();
    };
  }

  /** Changes how the table is partitioned, sorted, split or written. */
  String alteration() {
    return "ALTER TABLE {t} "
        + switch (random.nextInt(5)) {
          case 0, 1 -> togglePartitionField();
          case 2 ->
              "WRITE " + oneOf("ORDERED BY s, id", "LOCALLY ORDERED BY day DESC", "UNORDERED");
          default ->
              "SET TBLPROPERTIES ('write.%s.mode' = '%s', 'write.%s.distribution-mode' = '%s', 'read.split.target-size' = '%d')"
                  .formatted(
                      command(),
                      oneOf("merge-on-read", "copy-on-write"),
                      command(),
                      oneOf("none", "hash", "range"),
                      oneOf(3000, 1 << 27));
        };
  }

  /** A condition that stock can push down to the bounds and statistics of what was written. */
  String filter() {
    long id = random.nextLong(nextId);
    return oneOf(
        "id BETWEEN " + id + " AND " + (id + 120),
        "k = " + random.nextInt(4),
        "k IS NULL",
        "s LIKE 'b%'",
        "s > 'c" + random.nextInt(10) + "'",
        "d < " + random.nextInt(-400, 0),
        "day < date'1969-06-01'",
        "n.a >= 90");
  }

  private String condition() {
    return switch (random.nextInt(5)) {
      case 0 -> "id % " + oneOf(2, 7, 50) + " = 1";
      case 1 -> "id IN (SELECT id * " + oneOf(3, 11) + " FROM range(" + nextId + "))";
      case 2 -> filter() + " AND " + filter();
      default -> filter();
    };
  }

  private String assignment() {
    return oneOf(
        "k = pmod(k + 1, 4)",
        "s = concat('b', s)",
        "d = -d, f = null",
        "d = d + 1, s = 'b'",
        "n.a = 95",
        "day = date'1971-02-03'");
  }

  private String merge() {
    long known = nextId;
    return """
    MERGE INTO {t} t USING (%s UNION ALL %s) u ON t.id = u.id
    WHEN MATCHED AND u.id %% 3 = 0 THEN DELETE
    WHEN MATCHED THEN UPDATE SET *
    WHEN NOT MATCHED AND u.id >= %d THEN INSERT *
    """
        .formatted(rows(random.nextLong(known), known, oneOf(1, 5)), newRows(), known);
  }

  private String togglePartitionField() {
    String field = oneOf(PARTITION_FIELDS);
    if (partitionFields.size() == 2) {
      field = Collections.min(partitionFields);
    }
    boolean added = partitionFields.add(field) || !partitionFields.remove(field);
    return (added ? "ADD" : "DROP") + " PARTITION FIELD " + field;
  }

  private String command() {
    return oneOf("delete", "update", "merge");
  }

  private String newRows() {
    long from = nextId;
    nextId += oneOf(1, 80, 500);
    return rows(from, nextId, 1);
  }

  private String rows(long from, long until, int step) {
    return """
    SELECT id, nullif(h %% 5, 4) k, if(h %% 9 = 0, null, concat(chr(97 + h %% 4), h %% 97)) s,
      cast((h %% 100000 - 50000) / 100 AS decimal(12,2)) d,
      if(h %% 13 = 0, double('NaN'), h %% 64 / 8) f, date_add('1969-01-01', h %% 900) day,
      if(h %% 7 = 0, null, named_struct('a', h %% 100, 'l', array_repeat(string(h), h %% 3))) n
    FROM (SELECT id, pmod(hash(id, %d), 1000003) h FROM range(%d, %d, %d, %d))
    """
        .formatted(random.nextInt(1000), from, until, step, oneOf(1, 2));
  }
}
