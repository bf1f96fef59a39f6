package io.serac.tests;

import static io.serac.tests.support.Rows.row;
import static io.serac.tests.support.Rows.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Primitives;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.SqlLiterals;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.math.BigDecimal;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Which rows an equality delete removes. */
class EqualityDeleteTest {
  private static final List<String> ID = List.of("id");
  private static final List<String> KEY = List.of("key");
  private static final Object NULL = null;

  @ParameterizedTest
  @FieldSource("io.serac.tests.support.Primitives#TYPES")
  void keyOfType(Type type) {
    TestTable table =
        TestTable.of(Types.NestedField.optional(1, "key", type)).rowGroupRows(150).create();
    RandomValues values = new RandomValues(5, 20);
    table.append(values.rows(table.iceberg().schema(), 200));
    long beforeDeletes = table.snapshotId();
    Object key = values.value(type);
    table.deleteKeys(KEY, List.of(row(key), row(NULL)));

    String others = " WHERE NOT array_contains(array(key), " + SqlLiterals.of(key, type) + ")";
    table
        .query("SELECT * FROM {t}")
        .assertSameAs(table.query("SELECT * FROM {t} VERSION AS OF " + beforeDeletes + others));
  }

  @Test
  void keyOfEveryTypeAtOnce() {
    TestTable table = TestTable.of(Primitives.schema()).withoutDictionaries().create();
    Schema schema = table.iceberg().schema();
    List<List<Object>> rows = new RandomValues(6, 10_000).rows(schema, 200);
    table.append(rows);
    table.deleteKeys(
        schema.columns().stream().map(Types.NestedField::name).toList(), rows.subList(0, 150));

    table
        .query("SELECT _pos FROM {t}")
        .assertSameAs(Statement.sql("SELECT * FROM range(150, 200)"));
  }

  @Test
  void nullMatchesOnlyNull() {
    TestTable table = TestTable.of("a int, b int").create();
    table.append(List.of(row(1, 9), row(2, 9), row(null, 9), row(0, 9)));
    table.deleteKeys(List.of("a"), List.of(row(1)));
    table.query("SELECT a FROM {t}").assertRows("2", "null", "0");

    table.append(List.of(row(1, null), row(1, 0), row(null, 1), row(null, null)));
    table.deleteKeys(List.of("a", "b"), List.of(row(1, null)));
    table.query("SELECT * FROM {t} WHERE NOT b <=> 9").assertRows("1, 0", "null, 1", "null, null");
  }

  @Test
  void stringKeysDoNotRunTogether() {
    TestTable table = TestTable.of("a string, b string").create();
    table.append(
        List.of(row("ab", "c"), row("a", "bc"), row("", "x"), row(null, "x"), row("x", "")));
    table.deleteKeys(List.of("a", "b"), List.of(row("ab", "c"), row("", "x")));

    table.query("SELECT * FROM {t}").assertRows("'a', 'bc'", "null, 'x'", "'x', ''");
  }

  @Test
  void nanEqualsItselfAndTheZerosDiffer() {
    TestTable table = TestTable.of("key double").create();
    table.append(List.of(row(Double.NaN), row(0.0), row(-0.0), row(1.0)));
    table.deleteKeys(KEY, List.of(row(Double.NaN), row(0.0)));

    table.query("SELECT * FROM {t}").assertRows("-0.0", "1.0");
  }

  @Test
  void keysPromotedAfterTheDelete() {
    TestTable table = TestTable.of("i int, f float, d decimal(9, 1)").create();
    table.append(rows(4, i -> row(i - 2, i * 0.1f, BigDecimal.valueOf(-i, 1))));
    table.deleteKeys(List.of("i"), List.of(row(-2)));
    table.deleteKeys(List.of("f", "d"), List.of(row(0.1f, new BigDecimal("-0.1"))));
    table
        .iceberg()
        .updateSchema()
        .updateColumn("i", Types.LongType.get())
        .updateColumn("f", Types.DoubleType.get())
        .updateColumn("d", Types.DecimalType.of(30, 1))
        .commit();
    // Cut to 32 bits, the second key would match 1.
    table.deleteKeys(List.of("i"), List.of(row(0L), row((1L << 32) + 1)));

    table.query("SELECT i, d FROM {t}").assertRows("1, -0.3");
  }

  @Test
  void keyThatIsNotSelectedThenRenamedThenDropped() {
    TestTable table = Numbers.table().create();
    table.append(Numbers.rows(0, 3));
    table.deleteKeys(ID, List.of(row(1L)));
    table.query("SELECT data FROM {t}").assertRows("'row 0'", "'row 2'");
    table.query("SELECT count(*) FROM {t}").assertRows("2");

    table.sql("ALTER TABLE {t} RENAME COLUMN id TO key");
    table.query("SELECT key FROM {t}").assertRows("0", "2");

    table.sql("ALTER TABLE {t} DROP COLUMN key").sql("ALTER TABLE {t} ADD COLUMN key bigint");
    table.query("SELECT * FROM {t}").assertRows("'row 0', null", "'row 2', null");
  }

  @Test
  void keyInsideAStruct() {
    TestTable table =
        TestTable.of("id int, s struct<note: string, inner: struct<key: int>>").create();
    table.append(
        List.of(row(1, row("a", row(7))), row(2, row("b", row(8))), row(3, row("c", row(7)))));
    table.deleteKeys(List.of("s.inner.key"), List.of(row(row(row(7)))));

    table.query("SELECT * FROM {t}").assertRows("2, ('b', (8))");
    table.query("SELECT s.note FROM {t}").assertRows("'b'");
    table.query("SELECT id FROM {t}").assertRows("2");
  }

  @Test
  void keyThatOlderFilesLack() {
    TestTable table = TestTable.of("id int").create();
    table.append(List.of(row(1), row(2), row(3)));
    table
        .iceberg()
        .updateSchema()
        .addColumn("plain", Types.IntegerType.get())
        .addColumn("defaulted", Types.IntegerType.get(), Literal.of(5))
        .commit();
    table.deleteKeys(List.of("id", "plain"), List.of(row(1, null), row(3, 0)));
    table.deleteKeys(List.of("id", "defaulted"), List.of(row(2, 5), row(3, null)));

    table.query("SELECT id FROM {t}").assertRows("3");
  }

  @Test
  void onlyTheEqualityIdsCountInAnyOrder() {
    TestTable table = TestTable.of("a int, b int, extra int").create();
    table.append(List.of(row(1, 2, 0), row(2, 1, 0), row(3, 4, 0), row(4, 3, 0)));
    Schema schema = table.iceberg().schema();
    Schema reversed =
        new Schema(schema.findField("extra"), schema.findField("b"), schema.findField("a"));
    List<DeleteFile> deletes =
        List.of(
            table.files().equalityDeletes(reversed, List.of("a", "b"), List.of(row(9, 2, 1))),
            table.files().equalityDeletes(schema, List.of("b", "a"), List.of(row(3, 4, 9))));
    table.commit(List.of(), deletes);

    table.query("SELECT b, a FROM {t}").assertRows("1, 2", "3, 4");
  }

  @Test
  void upsertsKeepTheRowCommittedWithTheDelete() {
    TestTable table = Numbers.table().taskPerRowGroup().create();
    table.append(Numbers.rows(0, 3));
    for (String version : List.of("second", "third")) {
      DataFile rows = table.files().data(List.of(row(1L, version)));
      table.commit(List.of(rows), List.of(table.files().equalityDeletes(ID, List.of(row(1L)))));
    }
    long afterUpserts = table.snapshotId();
    table.deleteKeys(ID, List.of(row(1L), row(2L)));
    table.append(List.of(row(2L, "again")));

    table.query("SELECT * FROM {t}").assertRows("0, 'row 0'", "2, 'again'");
    // The keys of the later snapshot, which were read first, must not reach back.
    table
        .query("SELECT * FROM {t} VERSION AS OF " + afterUpserts)
        .assertRows("0, 'row 0'", "1, 'third'", "2, 'row 2'");
  }

  @Test
  void deletesKeepToTheirPartitionUnlessGlobal() {
    TestTable table = TestTable.of("id int, part string").oneTask().create();
    table.iceberg().updateSpec().addField("part").commit();
    List<DataFile> files =
        table.appendPartitioned(rows(6, i -> row(i / 2, i % 2 == 0 ? "a" : "b")));
    table.commit(
        List.of(),
        List.of(
            table.files().equalityDeletesBeside(files.get(0), ID, List.of(row(0))),
            table.files().equalityDeletesBeside(files.get(1), ID, List.of(row(1))),
            table.files().equalityDeletes(ID, List.of(row(2)))));

    table.query("SELECT * FROM {t}").assertRows("1, 'a'", "0, 'b'");
  }

  @Test
  void severalKeySetsWithAVectorAndAFilter() {
    TestTable table = Numbers.table().rowGroupRows(100).pageRows(10).create();
    table.deletePositions(table.append(Numbers.rows(0, 500)), position -> position % 2 == 0);
    table.deleteKeys(ID, rows(200, i -> row(i * 3L)));
    table.deleteKeys(List.of("data"), rows(100, i -> row("row " + i * 5)));
    table.deleteKeys(List.of("id", "data"), rows(100, i -> row(i * 7L, "row " + i * 7)));

    var run = table.query("SELECT *, _pos FROM {t} WHERE id > 230").assertSameAsStock();

    assertThat(run.rows()).contains("233, 'row 233', 233").doesNotContain("259, 'row 259', 259");
  }
}
