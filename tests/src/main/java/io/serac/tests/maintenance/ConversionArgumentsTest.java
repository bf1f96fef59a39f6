package io.serac.tests.maintenance;

import static io.serac.tests.support.Rows.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.spark.ConvertEqualityDeletes;
import io.serac.tests.support.EncryptingCatalog;
import io.serac.tests.support.Failure;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The conversion's arguments, in SQL and in Java, and what it refuses. */
class ConversionArgumentsTest {
  private static final TestTable UNTOUCHED = Ledger.unpartitioned().deleteKeys(1).table();

  @Test
  void whereChoosesPartitions() {
    Ledger ledger = Ledger.partitioned().deleteKeys(1, 101, 201);

    assertThat(Conversion.run(ledger.table(), "where => 'part >= 1'"))
        .isEqualTo(new Conversion(2, 2, 2, 2, 1));

    assertThat(Storage.equalityFiles(ledger.table()))
        .extracting(file -> file.partition().get(0, Integer.class))
        .containsExactly(0);
    ledger.assertSound();
  }

  @Test
  void whereChoosesFilesAndNeverRows() {
    Ledger ledger = Ledger.unpartitioned().deleteKeys(1, 2).deleteKeys(40).deleteKeys(3, 60);

    assertThat(Conversion.run(ledger.table(), "where => 'id = 1'"))
        .isEqualTo(new Conversion(2, 1, 4, 1, 1));

    assertThat(Storage.equalityFiles(ledger.table())).hasSize(1);
    ledger.assertSound();
  }

  @Test
  void whereKeepsAGlobalFileThatOtherPartitionsNeed() {
    Ledger ledger = Ledger.partitioned().deleteKeysGlobally(99, 100).deleteKeysGlobally(1);

    assertThat(Conversion.run(ledger.table(), "where => 'part = 0'"))
        .isEqualTo(new Conversion(1, 2, 2, 2, 1));
    assertThat(Storage.equalityFiles(ledger.table()))
        .extracting(DeleteFile::recordCount)
        .containsExactly(2L);
    ledger.assertSound();

    assertThat(Conversion.run(ledger.table(), "where => 'part = 0'"))
        .isEqualTo(new Conversion(0, 1, 0, 0, 0));
    assertThat(Conversion.run(ledger.table())).isEqualTo(new Conversion(1, 2, 1, 1, 1));
    ledger.assertSound();
  }

  @ParameterizedTest
  @ValueSource(strings = {"part = 9", "false"})
  void whereThatMatchesNoFileRemovesNothing(String where) {
    TestTable table = Ledger.partitioned().deleteKeys(1).deleteKeysGlobally(1000).table();

    assertThat(Conversion.run(table, "where => '" + where + "'")).isEqualTo(Conversion.NOTHING);
    assertThat(Storage.equalityFiles(table)).hasSize(2);
  }

  @Test
  void dryRunCountsAndWritesNothing() {
    TestTable table = Ledger.partitioned().deletePositions(1).deleteKeys(1, 2, 101, 102).table();
    List<Path> files = Storage.onDisk(table);

    assertThat(Conversion.run(table, "dry_run => true")).isEqualTo(new Conversion(2, 2, 3, 2, 0));

    assertThat(Storage.onDisk(table)).containsExactlyInAnyOrderElementsOf(files);
    assertThat(Conversion.run(table, "dry_run => false")).isEqualTo(new Conversion(2, 2, 3, 2, 1));
  }

  @Test
  void branchLeavesMainAlone() {
    Ledger ledger = Ledger.unpartitioned().deleteKeys(1);
    TestTable table = ledger.table();
    table.iceberg().manageSnapshots().createBranch("audit").commit();
    List<String> onBranch = ledger.rows();
    long main = ledger.deleteKeys(2).table().snapshotId();

    assertThat(Conversion.run(table, "branch => 'audit'")).isEqualTo(new Conversion(1, 1, 1, 1, 1));

    assertThat(table.snapshotId()).isEqualTo(main);
    assertThat(Storage.deleteFiles(table.iceberg(), table.iceberg().snapshot("audit")))
        .extracting(DeleteFile::format)
        .containsExactly(FileFormat.PUFFIN);
    ledger.assertReads("SELECT * FROM {t} VERSION AS OF 'audit'", onBranch);
    ledger.assertSound();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CALL serac.system.convert_equality_deletes('{t}', 'id < 9', 'main', true)",
        "CALL serac.system.convert_equality_deletes(dry_run => true, table => '{t}')",
        "/* nightly */ call `serac`.system.convert_equality_deletes(\n'{t}', NULL, NULL, TRUE);"
      })
  void spellings(String sql) {
    assertThat(Conversion.of(UNTOUCHED.query(sql))).isEqualTo(new Conversion(1, 1, 1, 1, 0));
  }

  @Test
  void resultColumns() {
    Dataset<Row> result =
        Spark.session()
            .sql(
                "CALL %s(table => '%s', dry_run => true)"
                    .formatted(Conversion.PROCEDURE, UNTOUCHED));

    assertThat(result.columns())
        .containsExactly(
            "removed_equality_delete_files_count",
            "scanned_data_files_count",
            "converted_rows_count",
            "added_deletion_vectors_count",
            "commits_count");
    assertThat(result.schema().fields())
        .extracting(StructField::dataType)
        .containsOnly(DataTypes.LongType);
  }

  @Test
  void javaMethod() {
    Ledger ledger = Ledger.partitioned().deleteKeys(1, 2, 3, 51, 101);
    Table table = ledger.table().iceberg();
    table.manageSnapshots().createBranch("audit").commit();

    ConvertEqualityDeletes.Result planned =
        ConvertEqualityDeletes.forTable(Spark.session(), table)
            .filter(Expressions.equal("part", 0))
            .branch("audit")
            .dryRun(true)
            .execute();
    ConvertEqualityDeletes.Result done =
        ConvertEqualityDeletes.forTable(Spark.session(), table).execute();

    assertThat(Conversion.of(planned)).isEqualTo(new Conversion(1, 2, 4, 2, 0));
    assertThat(Conversion.of(done)).isEqualTo(new Conversion(2, 3, 5, 3, 1));
    ledger.assertSound();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          table => 'lake.db.absent'                   | absent
          table => '{t}.snapshots'                    | snapshots
          table => ''                                 | table
          table => NULL                               | table
          dry_run => true                             | table
          table => '{t}', dryrun => true              | dryrun
          table => '{t}', table => '{t}'              | table
          table => '{t}', dry_run => 'maybe'          | boolean
          table => '{t}', branch => 'absent'          | absent
          table => '{t}', where => 'absent = 1'       | absent
          table => '{t}', where => 'id <'             | id <
          table => '{t}', where => 'length(data) = 1' | length(data)
          '{t}', 'true', 'main', false, 1             | convert_equality_deletes
          """)
  void wrongArguments(String arguments, String named) {
    assertRefused(
        UNTOUCHED,
        UNTOUCHED.query("CALL %s(%s)".formatted(Conversion.PROCEDURE, arguments)),
        named);
  }

  @Test
  void unknownProcedure() {
    assertRefused(
        UNTOUCHED, UNTOUCHED.query("CALL serac.system.convert_deletes('{t}')"), "convert_deletes");
  }

  @Test
  void tagIsNoBranch() {
    TestTable table = Ledger.unpartitioned().deleteKeys(1).table();
    table.iceberg().manageSnapshots().createTag("release", table.snapshotId()).commit();

    assertRefused(table, Conversion.call(table, "branch => 'release'"), "release");
  }

  @Test
  void groupsOfNoFiles() {
    Statement call = Conversion.call(UNTOUCHED).with(Conversion.FILES_PER_COMMIT, 0);

    assertRefused(UNTOUCHED, call, Conversion.FILES_PER_COMMIT);
  }

  @Test
  void tableOfAnotherFormat() {
    Spark.sql("CREATE TABLE plain_parquet (id int) USING parquet");

    assertThat(
            Statement.sql("CALL " + Conversion.PROCEDURE + "('plain_parquet')")
                .failure()
                .messages())
        .contains("plain_parquet", "Iceberg");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void olderFormatVersionIsToldHowToUpgrade(int version) {
    Ledger ledger = Ledger.empty(Ledger.builder().version(version)).fill();

    Matcher upgrade =
        Pattern.compile("ALTER TABLE .*\\)")
            .matcher(Conversion.call(ledger.table()).failure().messages());

    assertThat(upgrade.find()).as("a statement in the message").isTrue();
    ledger.table().sql(upgrade.group());
    assertThat(Conversion.run(ledger.deleteKeys(1).table()))
        .isEqualTo(new Conversion(1, 1, 1, 1, 1));
  }

  @ParameterizedTest
  @ValueSource(strings = {"orc", "avro"})
  void otherFileFormat(String format) {
    TestTable table =
        Numbers.table().property(TableProperties.DEFAULT_FILE_FORMAT, format).create();
    table.sql("INSERT INTO {t} VALUES (1, 'one')").deleteKeys(List.of("id"), List.of(row(1L)));

    assertRefused(table, Conversion.call(table), format);
  }

  @Test
  void encryptedFiles() {
    TestTable table = EncryptingCatalog.encrypt(Numbers.table().version(2).create());
    table.sql("INSERT INTO {t} VALUES (1, 'one')").deleteKeys(List.of("id"), List.of(row(1L)));
    table.upgradeTo(3);

    assertRefused(table, Conversion.call(table), "encrypted");
  }

  private static void assertRefused(TestTable table, Statement call, String named) {
    List<Path> files = Storage.onDisk(table);

    Failure failure = call.failure();

    assertThat(failure.thrown().getMessage()).containsIgnoringCase(named);
    assertThat(failure.messages())
        .doesNotContain("NullPointerException", "ClassCastException", "INTERNAL_ERROR");
    assertThat(Storage.onDisk(table)).containsExactlyInAnyOrderElementsOf(files);
  }
}
