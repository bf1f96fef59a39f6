package io.serac.tests;

import static io.serac.tests.support.Rows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.IcebergRelease;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.TestTable;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Columns are found by field id, whatever has happened to the schema since a file was written. */
class SchemaEvolutionTest {
  private static final Types.IntegerType INT = Types.IntegerType.get();
  private static final Types.LongType LONG = Types.LongType.get();

  @Test
  void addedDroppedSwappedAndMoved() {
    TestTable table = TestTable.of("a int, b int, gone int").oneTask().create();
    table.append(List.of(row(1, 2, 3)));
    table.iceberg().updateSchema().renameColumn("a", "was_a").deleteColumn("gone").commit();
    table
        .iceberg()
        .updateSchema()
        .renameColumn("b", "a")
        .addColumn("added", INT)
        .moveFirst("added")
        .commit();
    table.append(List.of(row(4, 5, 6)));

    table.query("SELECT * FROM {t}").assertRows("null, 1, 2", "4, 5, 6");
    table.query("SELECT a FROM {t} WHERE a = 2").assertRows("2");
    table.query("SELECT added FROM {t}").assertRows("null", "4");
  }

  @Test
  void theSameInsideStructsListsAndMaps() {
    String fields = "struct<a: int, b: string, gone: int>";
    TestTable table =
        TestTable.of("s %1$s, l array<%1$s>, m map<int, %1$s>".formatted(fields)).create();
    List<Object> old = row(1, "x", 3);
    table.append(List.of(row(old, row(old, null), Map.of(7, old)), row(null, null, null)));
    for (String parent : List.of("s", "l", "m")) {
      table
          .iceberg()
          .updateSchema()
          .updateColumn(parent + ".a", LONG)
          .renameColumn(parent + ".b", "c")
          .moveFirst(parent + ".b")
          .deleteColumn(parent + ".gone")
          .addColumn(parent, "added", Types.ListType.ofOptional(1, INT))
          .commit();
    }

    table
        .query("SELECT * FROM {t}")
        .assertRows(
            "('x', 1, null), [('x', 1, null), null], {7: ('x', 1, null)}", "null, null, null");
    // None of the selected fields is stored, but the file still says how many values there are.
    table.query("SELECT s.added, l.added FROM {t}").assertRows("null, [null, null]", "null, null");
  }

  @ParameterizedTest
  @ValueSource(ints = {5, 100_000})
  void promotions(int distinct) {
    TestTable table =
        TestTable.of(
                "i int, f float, a decimal(5, 2), b decimal(9, 2), c decimal(18, 2), l array<int>,"
                    + " m map<int, float>")
            .oneTask()
            .create();
    RandomValues values = new RandomValues(8, distinct);
    DataFile file = table.append(values.rows(table.iceberg().schema(), 300));
    table.deletePositions(file, position -> position % 3 == 0);
    table
        .iceberg()
        .updateSchema()
        .updateColumn("i", LONG)
        .updateColumn("f", Types.DoubleType.get())
        .updateColumn("a", Types.DecimalType.of(12, 2))
        .updateColumn("b", Types.DecimalType.of(38, 2))
        .updateColumn("c", Types.DecimalType.of(19, 2))
        .updateColumn("l.element", LONG)
        .updateColumn("m.value", Types.DoubleType.get())
        .commit();
    table.append(values.rows(table.iceberg().schema(), 300));

    table.query("SELECT * FROM {t}").assertSameAsRowReader();
    table.query("SELECT * FROM {t} WHERE i < 4294967296 AND b > -1e20BD").assertSameAsRowReader();
  }

  @Test
  void timeTravelUsesThatSnapshotsSchema() {
    IcebergRelease.skipBefore("1.12", "binds the filter to the current schema");
    TestTable table = TestTable.of("id int, old string").create();
    table.append(List.of(row(1, "x")));
    long before = table.snapshotId();
    table.iceberg().updateSchema().updateColumn("id", LONG).renameColumn("old", "new").commit();
    table.iceberg().updateSchema().addColumn("old", INT).commit();
    table.append(List.of(row(1L << 40, "y", 2)));

    table
        .query(
            "SELECT typeof(id), * FROM {t} VERSION AS OF " + before + " WHERE old = 'x' AND id = 1")
        .assertRows("'int', 1, 'x'");
  }

  @Test
  void aNewColumnInheritsNoStatisticsFromItsNamesake() {
    TestTable table = TestTable.of("id int, x int").create();
    table.append(List.of(row(1, 100)));
    table.sql("ALTER TABLE {t} DROP COLUMN x").sql("ALTER TABLE {t} ADD COLUMN x int");
    table.append(List.of(row(2, 100)));

    table.query("SELECT * FROM {t} WHERE x IS NULL").assertRows("1, null");
    table.query("SELECT * FROM {t} WHERE x = 100").assertRows("2, 100");
  }

  @Test
  void initialDefaultsOfEveryType() {
    TestTable table = TestTable.of("id int, s struct<n: int>").create();
    table.append(List.of(row(1, row(1)), row(2, null)));
    ByteBuffer bytes = ByteBuffer.wrap(new byte[] {0, -1});
    table
        .iceberg()
        .updateSchema()
        .addColumn("s", "added", Types.StringType.get(), Literal.of("nested"))
        .addRequiredColumn("required", INT, Literal.of(-7))
        .addColumn("flag", Types.BooleanType.get(), Literal.of(true))
        .addColumn("big", LONG, Literal.of(Long.MIN_VALUE))
        .addColumn("single", Types.FloatType.get(), Literal.of(-0.0f))
        .addColumn("wide", Types.DoubleType.get(), Literal.of(0.1))
        .addColumn("day", Types.DateType.get(), Literal.of(-1))
        .addColumn("at", Types.TimestampType.withZone(), Literal.of(1L))
        .addColumn("uuid", Types.UUIDType.get(), Literal.of(new UUID(-1, 1)))
        .addColumn("bytes", Types.BinaryType.get(), Literal.of(bytes))
        .addColumn("money", Types.DecimalType.of(30, 2), Literal.of(new BigDecimal("-1.50")))
        .commit();

    String defaults =
        "-7, true, -9223372036854775808, -0.0, 0.1, 1969-12-31, 1970-01-01T00:00:00.000001Z,"
            + " 'ffffffff-ffff-ffff-0000-000000000001', x'00ff', -1.50";
    table
        .query("SELECT * FROM {t}")
        .assertRows("1, (1, 'nested'), " + defaults, "2, null, " + defaults);
  }

  @Test
  void aDefaultInsideANullStructIsNull() {
    TestTable table = TestTable.of("id int, s struct<n: int>").create();
    table.append(List.of(row(1, row(1)), row(2, null)));
    table
        .iceberg()
        .updateSchema()
        .addColumn("s", "text", Types.StringType.get(), Literal.of("nested"))
        .addColumn("s", "number", INT, Literal.of(7))
        .commit();
    String fields = "SELECT s.n, s.text, s.number, %s AS id FROM {t} WHERE id + 0 > 0";

    // Spark takes a tinyint from the batch's columns, where Serac would otherwise build the rows.
    for (String id : List.of("id + 0", "tinyint(id)")) {
      table.query(fields.formatted(id)).assertRows("1, 'nested', 7, 1", "null, null, null, 2");
      table
          .query(
              "SELECT count(text), sum(number), count(n), max(id) FROM (SELECT * FROM ("
                  + fields.formatted(id)
                  + ") LIMIT 9)")
          .assertRows("1, 7, 1, 2");
    }
  }

  @Test
  void aStoredNullIsNotReplacedByTheDefault() {
    TestTable table = TestTable.of("id int").oneTask().create();
    table.append(List.of(row(1)));
    table.iceberg().updateSchema().addColumn("x", INT, Literal.of(5)).commit();
    table.iceberg().updateSchema().updateColumnDefault("x", Literal.of(6)).commit();
    table.append(List.of(row(2, null)));

    table.query("SELECT * FROM {t}").assertRows("1, 5", "2, null");
  }

  @Test
  void aRequiredColumnThatAFileLacksIsAnError() {
    TestTable table = TestTable.of("id int").create();
    table.append(List.of(row(1)));
    table
        .iceberg()
        .updateSchema()
        .allowIncompatibleChanges()
        .addRequiredColumn("absent", INT)
        .commit();

    assertThat(table.query("SELECT * FROM {t}").failure().messages())
        .contains("absent")
        .containsIgnoringCase("required");
  }

  @Test
  void anIdentityPartitionValueOverridesTheStoredColumn() {
    TestTable table =
        TestTable.of("id int, part int").partitionedBy(spec -> spec.identity("part")).create();
    DataFile written = table.files().data(List.of(row(1, 10), row(2, 99)));
    DataFile withoutBounds =
        DataFiles.builder(table.iceberg().spec())
            .withPath(written.location())
            .withFileSizeInBytes(written.fileSizeInBytes())
            .withRecordCount(2)
            .withPartition(written.partition())
            .build();
    table.commit(List.of(withoutBounds), List.of());
    table.iceberg().updateSchema().updateColumn("part", LONG).commit();

    table.query("SELECT * FROM {t}").assertRows("1, 10", "2, 10");
    table.query("SELECT id FROM {t} WHERE part = 10 AND id = 2").assertRows("2");
  }

  @Test
  void namesThatParquetStoresEscaped() {
    TestTable table =
        TestTable.of("`c.d` int, `a b` int, `1é` struct<`x-y`: int>, a struct<b: int>").create();
    table.append(List.of(row(1, 2, row(3), row(4))));

    table
        .query("SELECT * FROM {t} WHERE `A B` = 2 AND `1é`.`x-y` = 3")
        .assertRows("1, 2, (3), (4)");
  }

  @Test
  void aThousandColumns() {
    List<Types.NestedField> columns =
        IntStream.range(0, 1000)
            .mapToObj(
                i ->
                    Types.NestedField.optional(
                        i, "c" + i, i % 2 == 0 ? LONG : Types.StringType.get()))
            .toList();
    TestTable table = TestTable.of(new Schema(columns)).create();
    DataFile file = table.append(new RandomValues(9, 50).rows(table.iceberg().schema(), 40));
    table.deletePositions(file, position -> position % 4 == 0);

    table.query("SELECT * FROM {t}").assertSameAsStock();
    table.query("SELECT c999, c0 FROM {t} WHERE c500 > 0").assertSameAsStock();
  }
}
