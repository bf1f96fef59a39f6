package io.serac.tests;

import static io.serac.tests.support.Rows.row;

import io.serac.tests.support.ForeignParquet;
import io.serac.tests.support.TestTable;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Types;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.example.data.simple.NanoTime;
import org.junit.jupiter.api.Test;

/**
 * Inputs on which some release of Iceberg is wrong or throws, so the right rows are spelled out.
 */
class StockFaultsTest {
  private static final int JULIAN_DAY_OF_EPOCH = 2_440_588;

  @Test
  void filterOnAColumnWithAnInitialDefault() {
    TestTable table = TestTable.of("id int").create();
    table.append(List.of(row(1)));
    table
        .iceberg()
        .updateSchema()
        .addColumn("country", Types.StringType.get(), Literal.of("NO"))
        .commit();
    table.append(List.of(row(2, "NO"), row(3, "SE"), row(4, null)));

    table.query("SELECT id FROM {t} WHERE country = 'NO'").assertRows("1", "2");
    table.query("SELECT id FROM {t} WHERE country IS NOT NULL").assertRows("1", "2", "3");
    table.query("SELECT id FROM {t} WHERE country IS NULL OR country > 'P'").assertRows("3", "4");
  }

  @Test
  void decimalDefaults() {
    TestTable table = TestTable.of("id int").create();
    table.append(List.of(row(1)));
    Literal<BigDecimal> price = Literal.of(new BigDecimal("-12.34"));
    table
        .iceberg()
        .updateSchema()
        .addColumn("narrow", Types.DecimalType.of(9, 2), price)
        .addColumn("medium", Types.DecimalType.of(18, 2), price)
        .addColumn("wide", Types.DecimalType.of(38, 2), price)
        .commit();

    table.query("SELECT * FROM {t}").assertRows("1, -12.34, -12.34, -12.34");
  }

  @Test
  void dictionaryEncodedInt96() {
    Path file =
        new ForeignParquet("optional int96 at = 1;")
            .write(300, (row, i) -> row.add("at", new NanoTime(JULIAN_DAY_OF_EPOCH + i % 3, 0)));
    TestTable table = TestTable.of("at timestamp").create();
    table.register(file);

    table
        .query("SELECT DISTINCT _pos % 3, at FROM {t}")
        .assertRows(
            "0, 1970-01-01T00:00:00Z", "1, 1970-01-02T00:00:00Z", "2, 1970-01-03T00:00:00Z");
  }

  @Test
  void promotionOfAnAnnotatedInteger() {
    Path file =
        new ForeignParquet("optional int32 n (INTEGER(32, true)) = 1;")
            .write(2, (row, i) -> row.add("n", i == 0 ? Integer.MIN_VALUE : Integer.MAX_VALUE));
    TestTable table = TestTable.of("n int").create();
    table.register(file);
    table.sql("ALTER TABLE {t} ALTER COLUMN n TYPE bigint");

    table.query("SELECT * FROM {t}").assertRows("-2147483648", "2147483647");
  }

  @Test
  void deltaPagesOfOnlyNulls() {
    ParquetProperties.Builder delta =
        ParquetProperties.builder()
            .withWriterVersion(ParquetProperties.WriterVersion.PARQUET_2_0)
            .withDictionaryEncoding(false);
    Path file =
        new ForeignParquet("optional int64 n = 1; optional binary s (STRING) = 2;", delta)
            .write(
                300,
                (row, i) -> {
                  if (i == 150) {
                    row.append("n", 7L).append("s", "seven");
                  }
                });
    TestTable table = TestTable.of("n bigint, s string").create();
    table.register(file);

    table
        .query("SELECT n, s, count(*) FROM {t} GROUP BY n, s")
        .assertRows("null, null, 299", "7, 'seven', 1");
  }
}
