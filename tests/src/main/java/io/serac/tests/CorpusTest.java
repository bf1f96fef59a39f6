package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.serac.tests.support.Corpus;
import io.serac.tests.support.CorpusFileIo;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Tables and Parquet files that other engines wrote. */
class CorpusTest {

  @TestFactory
  Stream<DynamicTest> icebergTables() throws IOException {
    JsonNode tables = new ObjectMapper().readTree(Corpus.resolve("iceberg/expected.json").toFile());
    assertThat(tables).isNotEmpty();
    return StreamSupport.stream(tables.spliterator(), false)
        .map(table -> dynamicTest(table.get("metadata").asText(), () -> checkTable(table)));
  }

  private static void checkTable(JsonNode expected) {
    String table = CorpusFileIo.register(expected.get("metadata").asText());
    if (!expected.get("all_parquet").asBoolean()) {
      Statement.sql("SELECT * FROM " + table).assertFallsBack("ORC");
      return;
    }
    List<String> rows = new ArrayList<>();
    expected.get("rows").forEach(row -> rows.add(row.toString()));
    StructType schema = Spark.session().table(table).schema();
    Statement recorded =
        Statement.of(
            "the recorded rows",
            () ->
                Spark.session()
                    .read()
                    .schema(schema)
                    .json(Spark.session().createDataset(rows, Encoders.STRING())));

    Statement.sql("SELECT * FROM " + table).assertSameAs(recorded);
    Statement.sql("SELECT _file, _pos, _spec_id, _deleted FROM " + table).assertSameAsRowReader();
  }

  @TestFactory
  Stream<DynamicTest> parquetFiles() throws IOException {
    List<Path> files;
    try (Stream<Path> listing = Files.list(Corpus.resolve("parquet"))) {
      files = listing.filter(file -> file.toString().endsWith(".parquet")).sorted().toList();
    }
    assertThat(files).isNotEmpty();
    return files.stream()
        .map(file -> dynamicTest(file.getFileName().toString(), () -> checkFile(file)));
  }

  private static void checkFile(Path file) throws IOException {
    Path folder = Files.createDirectory(Scratch.newPath(""));
    Files.copy(file, folder.resolve(file.getFileName()));
    StructType schema = Spark.session().read().parquet(folder.toString()).schema();
    TestTable table = TestTable.of(SparkSchemaUtil.convert(schema)).create().addFiles(folder);
    Statement select = table.query("SELECT * FROM {t}");

    select.assertSameAs(
        Statement.sql("SELECT * FROM parquet.`" + folder + "`")
            .with("spark.sql.parquet.enableVectorizedReader", false));

    Path csv = Path.of(file.toString().replaceFirst("\\.parquet$", "_expect.csv"));
    if (Files.exists(csv)) {
      select.assertSameAs(
          Statement.of(
              csv.toString(),
              () ->
                  Spark.session()
                      .read()
                      .schema(schema)
                      .option("header", true)
                      .csv(csv.toString())));
    }
  }
}
