package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.EncryptingCatalog;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What Serac does not read stays on stock: with a reason if it is a scan of data files. */
class FallbackTest {
  private static final String INSERT =
      "INSERT INTO {t} SELECT id, concat('row ', id) FROM range(20)";
  private static final TestTable APPENDED = Numbers.table().create();
  private static final TestTable WITH_DELETES = Numbers.table().version(2).create();

  @BeforeAll
  static void fill() {
    APPENDED.append(Numbers.rows(0, 10));
    APPENDED.append(Numbers.rows(10, 20));
    WITH_DELETES.deletePositions(WITH_DELETES.append(Numbers.rows(0, 10)), p -> p < 3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"orc", "avro"})
  void otherFileFormat(String format) {
    TestTable table =
        Numbers.table().property(TableProperties.DEFAULT_FILE_FORMAT, format).create();
    table.sql(INSERT).sql("DELETE FROM {t} WHERE id % 3 = 0");

    table.query("SELECT * FROM {t}").assertFallsBack(format);
  }

  @Test
  void oneOrcFileAmongParquetFiles() {
    TestTable table = Numbers.table().create();
    table.append(Numbers.rows(100, 110));
    table.sql("ALTER TABLE {t} SET TBLPROPERTIES ('write.format.default' = 'orc')").sql(INSERT);

    table.query("SELECT * FROM {t}").assertFallsBack("ORC");
    table.query("SELECT * FROM {t} WHERE id >= 100").assertSameAsStock();
  }

  @Test
  void avroDeletesOfParquetFiles() {
    TestTable table =
        Numbers.table()
            .version(2)
            .property(TableProperties.DELETE_DEFAULT_FILE_FORMAT, "avro")
            .create();
    table.sql(INSERT).sql("DELETE FROM {t} WHERE id % 3 = 0");

    table.query("SELECT * FROM {t}").assertFallsBack("Avro");
  }

  @Test
  void encryptedTable() {
    TestTable table = EncryptingCatalog.encrypt(Numbers.table().version(2).create()).sql(INSERT);

    assertThat(table.dataFiles()).isNotEmpty().allMatch(file -> file.keyMetadata() != null);
    table.query("SELECT * FROM {t}").assertFallsBack("encrypt");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT file_path, record_count FROM {t}.files",
        "SELECT status, sequence_number FROM {t}.entries",
        "SELECT snapshot_id, operation FROM {t}.snapshots",
        "SELECT path FROM {t}.all_manifests",
        "SELECT record_count FROM {t}.partitions",
        "SELECT file_path, pos FROM {t}.position_deletes"
      })
  void metadataTablesAreNoFallback(String sql) {
    WITH_DELETES.query(sql).assertLeftAlone();
  }

  @Test
  void aggregatesAnsweredFromManifestsAreNoFallback() {
    APPENDED.query("SELECT count(*), max(id) FROM {t}").assertLeftAlone();
  }

  @Test
  void otherSourcesAreNoFallback() {
    Statement files =
        Statement.sql("SELECT * FROM parquet.`" + APPENDED.dataFiles().get(0).location() + "`");

    files.assertLeftAlone();
    String folder = APPENDED.iceberg().location() + "/data";
    Statement.of("Parquet as a V2 source", () -> Spark.session().read().parquet(folder))
        .with("spark.sql.sources.useV1SourceList", "")
        .assertLeftAlone();
  }
}
