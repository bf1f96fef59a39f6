package io.serac.tests;

import static io.serac.tests.support.Rows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Primitives;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.Rows;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.TestTable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Spark hashes and compares rows by their bytes, so rows laid out natively must equal its own. */
class RowLayoutTest {

  private static List<ByteBuffer> bytes(TestTable table, boolean serac) {
    return Spark.with(
        Map.of(
            Settings.ENABLED,
            "" + serac,
            Settings.STRICT,
            "true",
            Settings.STOCK_VECTORIZATION,
            "" + serac),
        () -> {
          SparkPlan plan =
              Spark.session().sql("SELECT * FROM " + table).queryExecution().executedPlan();
          assertThat(plan.toString().contains("SeracColumnarToRow"))
              .as("%s", plan)
              .isEqualTo(serac);
          return Arrays.stream(plan.executeCollect())
              .map(row -> ByteBuffer.wrap(((UnsafeRow) row).getBytes()))
              .sorted()
              .toList();
        });
  }

  private static void assertSameBytes(TestTable table) {
    assertThat(bytes(table, true)).isNotEmpty().isEqualTo(bytes(table, false));
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 100_000})
  void everyPrimitiveAndAddedColumns(int distinct) {
    TestTable table = TestTable.of(Primitives.schema()).create();
    DataFile file = table.append(new RandomValues(1, distinct).rows(Primitives.schema(), 500));
    table.deletePositions(file, position -> position % 7 == 0);
    table.sql("ALTER TABLE {t} ADD COLUMNS (wide decimal(30,2), text string)");

    assertSameBytes(table);
  }

  @Test
  void moreColumnsThanOneWordOfNullBits() {
    List<Type> types = Primitives.TYPES;
    Schema schema =
        new Schema(
            IntStream.range(0, 70)
                .mapToObj(
                    i -> Types.NestedField.optional(i + 1, "c" + i, types.get(i % types.size())))
                .toList());
    TestTable table = TestTable.of(schema).create();
    table.append(new RandomValues(2, 50).rows(schema, 200));

    assertSameBytes(table);
  }

  @Test
  void everyPrimitiveInEachKindOfNesting() {
    AtomicInteger ids = new AtomicInteger();
    List<Types.NestedField> columns = new ArrayList<>();
    for (Type type : Primitives.TYPES) {
      Type list = Types.ListType.ofOptional(ids.incrementAndGet(), type);
      Type struct =
          Types.StructType.of(
              Types.NestedField.optional(ids.incrementAndGet(), "one", type),
              Types.NestedField.optional(ids.incrementAndGet(), "many", list));
      Type map =
          Types.MapType.ofOptional(
              ids.incrementAndGet(), ids.incrementAndGet(), Types.StringType.get(), struct);
      columns.add(
          Types.NestedField.optional(
              ids.incrementAndGet(),
              "c" + columns.size(),
              Types.ListType.ofOptional(ids.incrementAndGet(), map)));
    }
    TestTable table = TestTable.of(new Schema(columns)).create();
    table.deletePositions(
        table.append(new RandomValues(3, 50).rows(table.iceberg().schema(), 200)),
        position -> position % 7 == 0);

    assertSameBytes(table);
  }

  @Test
  void longArraysAndAddedFields() {
    TestTable table =
        TestTable.of("s struct<a: int>, flags array<boolean>")
            .create()
            .sql(
                "INSERT INTO {t} SELECT struct(int(id)), transform(sequence(0, id), n -> if(n % 5 ="
                    + " 0, NULL, n % 2 = 0)) FROM range(140)")
            .sql(
                "ALTER TABLE {t} ADD COLUMNS (s.wide decimal(30,2), s.more array<int>, m map<int,"
                    + " int>)");

    assertSameBytes(table);
  }

  @Test
  void aLargeStringRepeatedByADictionary() {
    TestTable table = Numbers.table().create();
    String large = "x".repeat(500_001);
    table.append(Rows.rows(100, i -> row((long) i, large)));

    assertSameBytes(table);
  }
}
