package io.serac.tests.maintenance;

import static io.serac.tests.maintenance.Compaction.REWRITE_ALL;
import static io.serac.tests.maintenance.Procedures.options;
import static io.serac.tests.support.Rows.row;
import static io.serac.tests.support.Rows.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.serac.tests.support.Primitives;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.TestTable;
import io.serac.tests.support.Twins;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Iceberg's {@code rewrite_data_files}, with Serac's reader and writer under it. */
class CompactionTest {
  private static final String ALL = options(REWRITE_ALL);

  @Test
  void smallFiles() {
    Ledger ledger = Ledger.unpartitioned();

    Compaction compaction = Compaction.binPack(ledger.table());

    assertThat(compaction.removed()).isEqualTo(6);
    assertThat(compaction.added()).hasSize(1);
    assertThat(compaction.snapshots()).extracting(Snapshot::operation).containsExactly("replace");
  }

  @Test
  void deletionVectorsAndEqualityDeletesOfEachScope() {
    Ledger ledger = Ledger.partitioned().deletePositions(0, 49, 120).deleteKeys(1, 120, 160);
    ledger.deleteKeysGlobally(2, 299).upsert("new", 1, 70, 250);

    Compaction compaction = Compaction.binPack(ledger.table(), ALL);

    assertThat(compaction.added())
        .extracting(file -> file.partition().get(0, Integer.class), DataFile::recordCount)
        .containsExactlyInAnyOrder(tuple(0, 97L), tuple(1, 98L), tuple(2, 99L));
    assertThat(Storage.vectors(ledger.table())).isEmpty();
    ledger.assertSound();
  }

  @Test
  void positionDeleteFilesOfVersionTwo() {
    Ledger ledger = Ledger.empty(Ledger.builder().version(2)).fill();
    ledger.deletePositions(3, 4).deletePositions(60, 299).deleteKeys(150);

    Compaction compaction =
        Compaction.of(ledger.table(), Compaction.call(ledger.table())).assertFileToFile();

    assertThat(compaction.added()).extracting(DataFile::recordCount).containsExactly(295L);
    ledger.assertSound();
  }

  @Test
  void groupWithNoLiveRow() {
    Ledger ledger = Ledger.partitioned().deleteKeys(LongStream.range(100, 200).toArray());

    assertThat(Compaction.binPack(ledger.table(), ALL).added()).hasSize(2);
  }

  @Test
  void lineageThatIsInheritedOrStoredSurvivesTwoCompactions() {
    Ledger ledger = Ledger.unpartitioned().merge(7, "updated").merge(300, "inserted");

    Compaction.binPack(ledger.table());
    Compaction.binPack(ledger.upsert("new", 8).table(), ALL);

    ledger.assertReads(
        "SELECT id, _row_id, _last_updated_sequence_number FROM {t} WHERE id IN (6, 7)",
        List.of("6, 6, 1", "7, 7, 2"));
  }

  /** One task leaves a core idle, so its columns are worked on in parallel. */
  @Test
  void oneGroupOfEveryType() {
    TestTable table = TestTable.of(Primitives.schema()).rowGroupRows(1500).create();
    RandomValues values = new RandomValues(11, 300);
    table.deletePositions(table.append(values.rows(Primitives.schema(), 2000)), p -> p % 7 == 0);
    table.append(values.rows(Primitives.schema(), 500));

    assertThat(Compaction.binPack(table, ALL).run().tasks()).isOne();
  }

  @Test
  void filesOfOlderSchemas() {
    TestTable table =
        TestTable.of("id int, gone string, point struct<x: int>, tags array<string>").create();
    table.append(rows(20, i -> row(i, "gone", row(i), List.of("a", "b" + i))));
    table
        .iceberg()
        .updateSchema()
        .updateColumn("id", Types.LongType.get())
        .deleteColumn("gone")
        .addColumn("point", "y", Types.StringType.get())
        .addColumn("added", Types.IntegerType.get(), Literal.of(7))
        .commit();
    table.append(rows(20, i -> row(20L + i, row(i, "y"), null, i)));

    assertThat(Compaction.binPack(table, ALL).added()).hasSize(1);
  }

  @Test
  void sort() {
    Ledger ledger = Ledger.partitioned().deletePositions(5).upsert("new", 6, 150);

    Compaction.keepingRows(ledger.table(), "strategy => 'sort'", "sort_order => 'id DESC'", ALL);

    assertThat(ledger.table().dataFiles()).hasSize(3);
    ledger.assertReads("SELECT id FROM {t} WHERE _pos = 1", List.of("98", "198", "298"));
    ledger.assertSound();
  }

  @Test
  void zOrderPlacesRowsAsStockDoes() {
    Twins twins = Twins.of(() -> Ledger.unpartitioned().deletePositions(5).deleteKeys(200).table());
    String[] arguments = {"strategy => 'sort'", "sort_order => 'zorder(data, id)'"};

    Compaction.call(twins.stock(), arguments).runStock();
    Compaction.keepingRows(twins.serac(), arguments);

    twins.assertSame("SELECT id, _pos FROM {t}");
  }

  @Test
  void whereChoosesFilesAndKeepsAllTheirRows() {
    Ledger ledger = Ledger.partitioned().deleteKeys(110);

    Compaction compaction = Compaction.binPack(ledger.table(), "where => 'id IN (101, 151)'", ALL);

    assertThat(compaction.removed()).isEqualTo(2);
    assertThat(compaction.added()).extracting(DataFile::recordCount).containsExactly(99L);
  }

  @Test
  void concurrentGroupsWithPartialProgress() {
    Ledger ledger = Ledger.partitioned().deleteKeysGlobally(1, 60, 101, 160, 201, 260);

    Compaction compaction =
        Compaction.binPack(
            ledger.table(),
            options(
                REWRITE_ALL,
                "max-file-group-size-bytes=1",
                "max-concurrent-file-group-rewrites=4",
                "partial-progress.enabled=true",
                "partial-progress.max-commits=3"));

    assertThat(compaction.added()).hasSize(6);
    assertThat(compaction.snapshots()).hasSize(3);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void outputSpec(int specId) {
    Ledger ledger = Ledger.empty(Ledger.builder()).fill().partition().deletePositions(5);

    Compaction compaction =
        Compaction.keepingRows(ledger.table(), options(REWRITE_ALL, "output-spec-id=" + specId));

    assertThat(compaction.added())
        .hasSize(specId == 0 ? 1 : 3)
        .allMatch(file -> file.specId() == specId);
    ledger.assertReads("SELECT count(data) FROM {t} WHERE part = 0", List.of("99"));
  }

  @Test
  void danglingDeletesGoOnlyOnRequest() {
    TestTable plain = Ledger.partitioned().deleteKeys(1, 101).table();
    TestTable asked = Ledger.partitioned().deleteKeys(1, 101).table();
    String where = "where => 'part = 0'";

    Compaction.binPack(plain, where, ALL);
    Compaction.binPack(asked, where, options(REWRITE_ALL, "remove-dangling-deletes=true"));

    assertThat(Storage.equalityFiles(plain)).hasSize(2);
    assertThat(Storage.equalityFiles(asked))
        .extracting(file -> file.partition().get(0, Integer.class))
        .containsExactly(1);
  }

  @Test
  void equalityDeleteThatCommitsMeanwhileStaysInForce() {
    Ledger ledger = Ledger.unpartitioned();
    Race race = Race.on(ledger).beforeCommit(() -> ledger.deleteKeys(7));

    Compaction.of(ledger.table(), Compaction.call(race.table())).assertFileToFile();

    assertThat(race.rivalsLeft()).isZero();
    ledger.assertSound();
  }

  @Test
  void deleteThatCommitsMeanwhileFailsIt() {
    Ledger ledger = Ledger.unpartitioned();
    Race race = Race.on(ledger).beforeCommit(() -> ledger.delete(7));

    assertThat(Compaction.call(race.table()).failure().messages())
        .contains("found new position delete");
    ledger.assertSound();
  }

  @Test
  void deleteThatCommitsMeanwhileCostsOneGroupUnderPartialProgress() {
    Ledger ledger = Ledger.partitioned();
    Race race = Race.on(ledger).beforeCommit(() -> ledger.deletePositions(107));

    Compaction.call(
            race.table(),
            options(
                REWRITE_ALL,
                "partial-progress.enabled=true",
                "max-concurrent-file-group-rewrites=1"))
        .run();

    assertThat(ledger.table().dataFiles())
        .extracting(file -> file.partition().get(0, Integer.class))
        .containsExactlyInAnyOrder(0, 1, 1, 2);
    ledger.assertSound();
  }
}
