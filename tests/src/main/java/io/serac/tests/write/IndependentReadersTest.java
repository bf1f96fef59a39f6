package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Python;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.Rows;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Feed;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** PyIceberg and DuckDB read the same rows as stock Spark from a table that Serac wrote. */
class IndependentReadersTest {
  private static final String COLUMNS =
      """
      id bigint, b boolean, i int, f float, d double, day date, at timestamp, local timestamp_ntz,
      s string, bytes binary, d9 decimal(9,2), d18 decimal(18,4), d38 decimal(38,10),
      st struct<a: int, b: string>, l array<double>, m map<string, int>
      """;

  /** The filters make the readers use our bounds, statistics and bloom filters. */
  private static final List<String> CONDITIONS =
      List.of("id >= 0", "id > 1200 AND i < 0", "s = 'updated'", "id = 1776");

  /** The kinds of table that take different paths through the writer. */
  enum Kind {
    DELETION_VECTORS,
    POSITION_FILES_AND_PAGES_OF_VERSION_2,
    SORTED_COPY_ON_WRITE,
    LZ4
  }

  private static final Map<Kind, TestTable> TABLES = new EnumMap<>(Kind.class);

  private static TestTable write(Kind kind) {
    Schema schema = SparkSchemaUtil.convert(StructType.fromDDL(COLUMNS));
    List<List<Object>> random = new RandomValues(5, 300).rows(schema, 2000);
    List<List<Object>> rows =
        Rows.rows(
            random.size(),
            i -> Stream.concat(Stream.of((long) i), random.get(i).stream().skip(1)).toList());
    TableBuilder builder =
        TestTable.of(schema)
            .partitionedBy(by -> by.truncate("id", 1000))
            .rowGroupRows(400)
            .pageRows(100)
            .property(TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX + "id", true)
            .property(TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES, 4096);
    TestTable table =
        switch (kind) {
          case DELETION_VECTORS -> builder.create();
          case POSITION_FILES_AND_PAGES_OF_VERSION_2 ->
              builder.version(2).property("write.parquet.page-version", "v2").create();
          case SORTED_COPY_ON_WRITE ->
              builder
                  .version(2)
                  .rowLevelMode("copy-on-write")
                  .create()
                  .sql("ALTER TABLE {t} WRITE ORDERED BY s, i");
          case LZ4 -> builder.property(TableProperties.PARQUET_COMPRESSION, "lz4").create();
        };
    for (String command :
        List.of(
            Feed.BATCHES.insertFrom(Feed.source(schema, rows)),
            "DELETE FROM {t} WHERE id % 7 = 0 OR id BETWEEN 100 AND 700",
            "UPDATE {t} SET s = 'updated' WHERE id % 11 = 0",
            "MERGE INTO {t} t USING (SELECT id FROM range(1500, 1600)) u ON t.id = u.id WHEN"
                + " MATCHED THEN DELETE")) {
      Commit.natively(table, table.query(command).with(Settings.FILTERED_ROWS, 1));
    }
    return table;
  }

  /** DuckDB reads no file with Hadoop's LZ4, whoever wrote it. */
  @ParameterizedTest
  @CsvSource({
    "pyiceberg, DELETION_VECTORS",
    "duckdb, DELETION_VECTORS",
    "pyiceberg, POSITION_FILES_AND_PAGES_OF_VERSION_2",
    "duckdb, POSITION_FILES_AND_PAGES_OF_VERSION_2",
    "pyiceberg, SORTED_COPY_ON_WRITE",
    "duckdb, SORTED_COPY_ON_WRITE",
    "pyiceberg, LZ4"
  })
  void readsTheSameRows(String reader, Kind kind) {
    TestTable table = TABLES.computeIfAbsent(kind, IndependentReadersTest::write);
    Path folder = Scratch.newPath("");
    String metadata =
        ((HasTableOperations) table.iceberg()).operations().current().metadataFileLocation();
    List<String> arguments = new ArrayList<>(List.of(reader, metadata, folder.toString()));
    arguments.addAll(CONDITIONS);

    Python.run("copy_rows.py", arguments);

    for (int i = 0; i < CONDITIONS.size(); i++) {
      String copy = folder.resolve(i + ".parquet").toString();
      Statement copied =
          Statement.of(copy, () -> Spark.session().read().schema(COLUMNS).parquet(copy))
              .with("spark.sql.parquet.datetimeRebaseModeInRead", "CORRECTED");
      assertThat(copied.runStock().rows())
          .as("rows with %s", CONDITIONS.get(i))
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(
              table.query("SELECT * FROM {t} WHERE " + CONDITIONS.get(i)).runStock().rows());
    }
  }
}
