package io.serac.tests;

import static io.serac.tests.support.Io.pathOf;
import static io.serac.tests.support.Rows.row;
import static io.serac.tests.support.Rows.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.ParquetFooter;
import io.serac.tests.support.Primitives;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.Run;
import io.serac.tests.support.Settings;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every primitive type comes through exactly, whole and with rows masked out. */
class PrimitiveTypesTest {
  private static final Schema SCHEMA = Primitives.schema();
  private static final int ROWS = 1500;
  private static final int FEW = 60;
  private static final int MANY = 1_000_000;

  private static final TestTable DICTIONARY = filled(TestTable.of(SCHEMA), FEW);
  private static final TestTable PLAIN = filled(TestTable.of(SCHEMA).withoutDictionaries(), MANY);

  /** One whole file and one with deletes. */
  private static TestTable filled(TableBuilder builder, int distinct) {
    TestTable table = builder.rowGroupRows(700).pageRows(150).create();
    RandomValues values = new RandomValues(1, distinct);
    table.append(values.rows(table.iceberg().schema(), ROWS));
    DataFile file = table.append(values.rows(table.iceberg().schema(), ROWS));
    table.deletePositions(file, position -> position % 7 == 3 || position / 100 == 4);
    return table;
  }

  @Test
  void dictionaryEncoded() {
    DICTIONARY.query("SELECT * FROM {t}").assertSameAsRowReader();
  }

  /** Under a filter that Spark evaluates, its generated code calls the vectors' accessors. */
  @Test
  void throughTheAccessors() {
    for (TestTable table : List.of(DICTIONARY, PLAIN)) {
      Run run = table.query("SELECT * FROM {t} WHERE hash(c_int) % 9 <> 0").assertSameAsRowReader();

      assertThat(run.plan()).contains("ColumnarToRow").doesNotContain("SeracColumnarToRow");
    }
  }

  @Test
  void plainEncoded() {
    PLAIN.query("SELECT * FROM {t}").assertSameAsStock();
  }

  @Test
  void dictionariesThatOverflowInTheMiddleOfAColumn() {
    TableBuilder builder =
        TestTable.of(SCHEMA).property(TableProperties.PARQUET_DICT_SIZE_BYTES, 900);
    TestTable table = builder.pageRows(100).create();
    RandomValues few = new RandomValues(2, 4);
    RandomValues many = new RandomValues(3, MANY);
    DataFile file = table.append(rows(ROWS, i -> (i < 400 ? few : many).rows(SCHEMA, 1).get(0)));
    table.deletePositions(file, position -> position % 5 == 0);

    table.query("SELECT * FROM {t}").assertSameAsRowReader();
  }

  @Test
  void requiredColumns() {
    Schema required =
        new Schema(SCHEMA.columns().stream().map(Types.NestedField::asRequired).toList());
    filled(TestTable.of(required), MANY).query("SELECT * FROM {t}").assertSameAsRowReader();
  }

  @Test
  void columnsOfOnlyNulls() {
    TestTable table = TestTable.of(SCHEMA).create();
    DataFile file =
        table.append(rows(100, i -> Collections.nCopies(SCHEMA.columns().size(), null)));
    table.deletePositions(file, position -> position % 2 == 0);

    table.query("SELECT * FROM {t}").assertSameAsRowReader();
  }

  /** Odd sizes leave booleans, validity bits and 16-byte decimals at every offset. */
  @ParameterizedTest
  @ValueSource(ints = {1, 7, 65, 100_000})
  void anyBatchSize(int batchSize) {
    for (TestTable table : List.of(DICTIONARY, PLAIN)) {
      table.query("SELECT * FROM {t}").with(Settings.BATCH_SIZE, batchSize).assertSameAsRowReader();
    }
  }

  @Test
  void withoutGeneratedCode() {
    DICTIONARY.query("SELECT * FROM {t}").with(Settings.CODEGEN, false).assertSameAsRowReader();
  }

  @Test
  void valuesOutliveTheirBatchInSortsAndAggregates() {
    PLAIN
        .query(
            "SELECT c_boolean, max(c_string), min(c_binary), max(c_uuid), min(c_decimal_38_10),"
                + " sort_array(collect_set(c_string)) FROM {t} GROUP BY c_boolean")
        .with(Settings.BATCH_SIZE, 16)
        .assertSameAsStock();
    PLAIN
        .query("SELECT c_string, c_fixed_5 FROM {t} ORDER BY 1 DESC, 2 LIMIT 50")
        .with(Settings.BATCH_SIZE, 16)
        .assertSameAsStock();
  }

  @Test
  void valuesLargerThanAPage() {
    TestTable table = TestTable.of("id int, text string, bytes binary").create();
    List<List<Object>> large =
        rows(4, i -> row(i, ("v" + i).repeat(700_000), ByteBuffer.allocate(i * 700_000)));
    table.deletePositions(table.append(large), position -> position == 1);

    table.query("SELECT id, md5(text), md5(bytes) FROM {t}").assertSameAsStock();
  }

  @ParameterizedTest
  @ValueSource(strings = {"uncompressed", "snappy", "gzip", "zstd", "lz4", "lz4_raw"})
  void codec(String codec) {
    TestTable table = Numbers.table().property(TableProperties.PARQUET_COMPRESSION, codec).create();
    // Pages this large span several of the blocks in which Hadoop frames LZ4.
    DataFile file = table.append(Numbers.rows(0, 25_000));
    table.deletePositions(file, position -> position % 10 == 0);

    assertThat(ParquetFooter.chunks(pathOf(file)).get(0).getMeta_data().getCodec().name())
        .isEqualToIgnoringCase(codec);
    table.query("SELECT * FROM {t}").assertRows(Numbers.expected(25_000, id -> id % 10 != 0));
  }
}
