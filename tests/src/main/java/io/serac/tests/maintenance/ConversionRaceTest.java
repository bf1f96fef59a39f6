package io.serac.tests.maintenance;

import static io.serac.tests.maintenance.Compaction.REWRITE_ALL;
import static io.serac.tests.maintenance.Procedures.options;
import static io.serac.tests.support.Rows.row;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.serac.tests.support.Failure;
import io.serac.tests.support.Io;
import io.serac.tests.support.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.ValidationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A conversion beside other writers, in each order of their commits, and when its commit fails. */
class ConversionRaceTest {
  private final Ledger ledger = Ledger.partitioned();
  private final TestTable table = ledger.table();
  private final Race race = Race.on(ledger);

  @Test
  void upsertCommitsFirst() {
    ledger.upsert("first", 1, 101);
    race.beforeCommit(() -> ledger.upsert("second", 1, 2));

    assertThat(Conversion.run(race.table())).isEqualTo(new Conversion(2, 2, 2, 2, 1));

    assertThat(Storage.equalityFiles(table)).hasSize(1);
    ledger.assertSound();
  }

  @Test
  void upsertCommitsSecond() {
    Runnable upsert = ledger.upsert("first", 1, 101).prepareUpsert("second", 1, 2);

    Conversion.run(table);
    upsert.run();

    assertThat(Storage.equalityFiles(table)).hasSize(1);
    ledger.assertSound();
  }

  @Test
  void globalDeleteCommitsFirstUnderWhere() {
    ledger.deleteKeysGlobally(99, 100).deleteKeysGlobally(1);
    race.beforeCommit(() -> ledger.deleteKeysGlobally(2).delete(3));

    assertThat(Conversion.run(race.table(), "where => 'part = 0'").removedFiles()).isOne();

    assertThat(Storage.equalityFiles(table))
        .extracting(DeleteFile::recordCount)
        .containsExactlyInAnyOrder(2L, 1L);
    ledger.assertSound();
  }

  @Test
  void deleteCommitsFirstAndOnlyItsFileIsReadAgain() {
    ledger.deleteKeys(1, 51, 101);
    List<Path> others = List.of(Io.pathOf(ledger.fileOf(51)), Io.pathOf(ledger.fileOf(101)));
    race.beforeCommit(
        () -> {
          ledger.delete(2);
          others.forEach(file -> move(file, hidden(file)));
        });

    Conversion conversion = Conversion.run(race.table());
    others.forEach(file -> move(hidden(file), file));

    assertThat(conversion)
        .extracting(Conversion::rows, Conversion::vectors, Conversion::commits)
        .containsExactly(3L, 3L, 1L);
    assertConverted();
  }

  @Test
  void deleteCommitsSecondAndFailsOnlyInAConvertedFile() {
    race.beforeCommit(() -> Conversion.run(table));
    ledger.deleteKeys(1).deleteThrough(race.table(), 52);
    assertConverted();

    race.beforeCommit(() -> Conversion.run(table));
    ledger.deleteKeys(3);
    assertThatThrownBy(() -> ledger.deleteThrough(race.table(), 2))
        .hasStackTraceContaining("Found concurrently added DV");
    assertConverted();
  }

  @Test
  void mergeCommitsFirst() {
    ledger.deleteKeys(1, 101);
    race.beforeCommit(() -> ledger.merge(2, "updated").merge(1, "inserted again"));

    assertThat(Conversion.run(race.table()).rows()).isEqualTo(2);
    assertConverted();
  }

  @Test
  void mergeCommitsSecondAndMustBeRunAgain() {
    ledger.deleteKeys(1);
    race.beforeCommit(() -> Conversion.run(table));

    assertThatThrownBy(() -> ledger.mergeThrough(race.table(), 101, "updated"))
        .hasStackTraceContaining("Found new conflicting delete files");

    ledger.merge(101, "updated");
    assertConverted();
  }

  @Test
  void partitionIsDroppedFirst() {
    ledger.deleteKeys(1, 101);
    race.beforeCommit(() -> table.sql("DELETE FROM {t} WHERE part = 0"));
    ledger.expectGone(id -> id < 100);

    assertThat(Conversion.run(race.table()).vectors()).isOne();
    assertConverted();
  }

  @Test
  void compactionCommitsFirst() {
    ledger.deleteKeys(1, 101);
    race.beforeCommit(
        () -> Compaction.call(table, "where => 'part = 0'", options(REWRITE_ALL)).run());

    assertThat(Conversion.run(race.table()).vectors()).isOne();
    assertConverted();
  }

  @Test
  void compactionCommitsSecondAndFails() {
    ledger.deleteKeys(1, 101);
    race.beforeCommit(() -> Conversion.run(table));

    assertThat(Compaction.call(race.table(), options(REWRITE_ALL)).failure().messages())
        .contains("found new position delete");
    assertConverted();
  }

  /** Its file still holds the deleted row, so the conversion must take that file on. */
  @Test
  void compactionOlderThanTheDeletesCommitsFirst() {
    race.beforeCommit(ledger.prepareCompaction(0));
    ledger.deleteKeys(1, 101);

    assertThat(Conversion.run(race.table()).vectors()).isEqualTo(2);
    assertConverted();
  }

  @Test
  void compactionOlderThanTheDeletesCommitsSecondAndFails() {
    Runnable compaction = ledger.prepareCompaction(0);
    Conversion.run(ledger.deleteKeys(1).table());

    assertThatThrownBy(compaction::run).isInstanceOf(ValidationException.class);
    ledger.assertReads("SELECT * FROM {t}", ledger.rows());
  }

  @Test
  void compactionsOlderThanAGlobalDeleteCommitBetweenGroups() {
    List<Runnable> compactions = Stream.of(0, 1, 2).map(ledger::prepareCompaction).toList();
    ledger.deleteKeysGlobally(1, 101, 299);
    race.afterCommit(
        () -> {
          int converted = Storage.vectors(table).get(0).partition().get(0, Integer.class);
          compactions.get((converted + 1) % 3).run();
          compactions.get((converted + 2) % 3).run();
        });

    assertThat(Conversion.of(Conversion.callByPartition(race.table())).vectors()).isEqualTo(3);

    assertThat(table.dataFiles()).hasSize(4);
    assertThat(Storage.equalityFiles(table)).isEmpty();
    ledger.assertReads("SELECT * FROM {t}", ledger.rows());
  }

  @Test
  void compactionOutsideWhereCommitsFirst() {
    race.beforeCommit(ledger.prepareCompaction(1));
    ledger.deleteKeysGlobally(99, 100);

    assertThat(Conversion.run(race.table(), "where => 'part = 0'").removedFiles()).isZero();

    assertThat(race.rivalsLeft()).isZero();
    ledger.assertSound();
  }

  @Test
  void anotherConversionCommitsFirst() {
    ledger.deleteKeys(1, 101);
    race.beforeCommit(() -> Conversion.run(table));

    assertThat(Conversion.run(race.table()).commits()).isZero();
    assertConverted();
  }

  @Test
  void finishesBesideAWriterThatKeepsCommitting() throws Exception {
    ledger.upsert("first", 1, 51, 101, 151, 201, 251);
    long start = table.iceberg().currentSnapshot().sequenceNumber();
    Semaphore commits = new Semaphore(0);
    CountDownLatch converted = new CountDownLatch(1);
    FutureTask<Integer> writer =
        new FutureTask<>(
            () -> {
              int round = 0;
              for (; !converted.await(250, TimeUnit.MILLISECONDS); round++) {
                ledger.upsert("round " + round, 1, 100 + round % 100);
                commits.release();
              }
              return round;
            });
    // The writer starts once the conversion has its snapshot, and gets in before each later group.
    race.beforeCommit(new Thread(writer)::start);
    race.afterCommit(() -> awaitNext(commits)).afterCommit(() -> awaitNext(commits));

    try {
      assertThat(Conversion.of(Conversion.callByPartition(race.table())))
          .isEqualTo(new Conversion(3, 6, 6, 6, 3));
    } finally {
      converted.countDown();
    }

    int rounds = writer.get(1, TimeUnit.MINUTES);
    assertThat(Storage.equalityFiles(table))
        .hasSize(2 * rounds)
        .allMatch(file -> file.dataSequenceNumber() > start);
    ledger.assertSound();
  }

  @Test
  void givesUpAfterTenConflictsInARow() {
    ledger.deleteKeys(0, 101);
    LongStream.rangeClosed(1, 11).forEach(id -> race.beforeCommit(() -> ledger.delete(id)));

    assertThat(Conversion.call(race.table()).failure().messages())
        .contains("Found concurrently added DV");

    assertThat(race.rivalsLeft()).isOne();
    assertThat(Storage.equalityFiles(table)).hasSize(2);
    ledger.assertSound();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void failsIfItsOwnCommitsAreRolledBack(int commits) {
    long start = ledger.deleteKeysGlobally(1, 101, 299).table().snapshotId();
    IntStream.range(1, commits).forEach(commit -> race.afterCommit(() -> {}));
    race.afterCommit(() -> table.iceberg().manageSnapshots().rollbackTo(start).commit());

    assertThat(Conversion.callByPartition(race.table()).failure().messages())
        .contains("rolled back");

    assertThat(Storage.equalityFiles(table)).hasSize(1);
    ledger.assertSound();
  }

  @Test
  void deleteThatIsRolledBackMeanwhileIsNotConverted() {
    long start = table.snapshotId();
    table.deleteKeys(List.of("id"), List.of(row(1L)));
    race.beforeCommit(() -> table.iceberg().manageSnapshots().rollbackTo(start).commit());

    // Whether it fails or finds nothing left to do, the row must be back.
    catchThrowable(() -> Conversion.run(race.table()));

    assertThat(table.snapshotId()).isEqualTo(start);
    ledger.assertReads("SELECT * FROM {t}", ledger.rows());
  }

  @Test
  void refusedCommitLeavesNoFile() {
    ledger.deleteKeys(1, 101);
    race.beforeCommit(
        () -> {
          throw new ForbiddenException("No right to commit");
        });

    assertThat(Conversion.call(race.table()).failure().messages()).contains("No right to commit");
    ledger.assertSound();
  }

  @Test
  void commitOfUnknownFateKeepsItsFiles() {
    ledger.deleteKeys(1, 101);
    race.afterCommit(
        () -> {
          throw new CommitStateUnknownException(new IOException("No answer"));
        });

    assertThat(Conversion.call(race.table()).failure().chain())
        .hasAtLeastOneElementOfType(CommitStateUnknownException.class);
    assertConverted();
  }

  @Test
  void unreadableDataFileFailsItAndCommitsNothing() {
    ledger.deleteKeys(1, 51, 101, 151, 201, 251);
    Path file = Io.pathOf(ledger.fileOf(251));

    move(file, hidden(file));
    Failure failure = Conversion.call(table).failure();
    move(hidden(file), file);

    assertThat(failure.messages()).contains(file.getFileName().toString());
    assertThat(Storage.equalityFiles(table)).hasSize(3);
    assertThat(Storage.vectors(table)).isEmpty();
    ledger.assertReads("SELECT * FROM {t}", ledger.rows());
  }

  private void assertConverted() {
    assertThat(race.rivalsLeft()).as("rivals that never ran").isZero();
    assertThat(Storage.equalityFiles(table)).isEmpty();
    ledger.assertSound();
  }

  private static void awaitNext(Semaphore commits) {
    commits.drainPermits();
    assertThatCode(() -> assertThat(commits.tryAcquire(1, TimeUnit.MINUTES)).isTrue())
        .doesNotThrowAnyException();
  }

  private static Path hidden(Path file) {
    return Path.of(file + ".hidden");
  }

  private static void move(Path from, Path to) {
    Io.unchecked(() -> Files.move(from, to));
  }
}
