package io.serac.tests;

import static io.serac.tests.support.Io.pathOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Corpus;
import io.serac.tests.support.Numbers;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.LongPredicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Deletion vectors of every shape. */
class DeletionVectorTest extends RowPositionsContract {
  private static final int CONTAINER = 1 << 16;
  private static final String CHECKSUM =
      "SELECT count(*), sum(_pos), bit_xor(xxhash64(id, data, _pos)) FROM {t}";

  /** Large enough for five containers, and shared by tables that delete differently from it. */
  private static final DataFile LARGE_FILE =
      Numbers.table().rowGroupRows(50_000).create().append(Numbers.rows(0, 4 * CONTAINER + 100));

  @Override
  int formatVersion() {
    return 3;
  }

  private static TestTable largeTable() {
    TestTable table = Numbers.table().taskPerRowGroup().create();
    table.commit(List.of(LARGE_FILE), List.of());
    return table;
  }

  @Test
  void everyKindOfContainer() {
    LongPredicate deleted =
        position ->
            switch ((int) (position / CONTAINER)) {
              case 0 -> position % 100 == 0 || position == CONTAINER - 1; // array
              case 1 -> position % 3 != 0; // bitmap
              case 2 -> false; // absent
              case 3 -> position / 1000 % 2 == 0; // runs
              default -> true;
            };
    TestTable table = largeTable();
    table.deletePositions(LARGE_FILE, deleted);

    table.query(CHECKSUM).assertSameAsStock();
    table.query("SELECT count(*) FROM {t}").assertSameAsStock();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 10, 50, 99, 100})
  void percentDeleted(int percent) {
    Random random = new Random(percent);
    TestTable table = largeTable();
    table.deletePositions(LARGE_FILE, position -> random.nextInt(100) < percent);

    table.query(CHECKSUM).mayReadNothing().assertSameAsStock();
  }

  @Test
  void aLaterVectorReplacesTheEarlierOne() {
    TestTable table = numbers().create();
    table.append(Numbers.rows(0, 100));

    table.sql("DELETE FROM {t} WHERE id % 2 = 0");
    table.query("SELECT * FROM {t}").assertRows(Numbers.expected(100, id -> id % 2 != 0));
    table.sql("DELETE FROM {t} WHERE id % 3 = 0");
    table
        .query("SELECT * FROM {t}")
        .assertRows(Numbers.expected(100, id -> id % 2 * (id % 3) != 0));
  }

  @Test
  void blobWithNoPuffinContainer() throws IOException {
    TestTable donor = numbers().create();
    DataFile file = donor.append(Numbers.rows(0, 100));
    DeleteFile vector = donor.deletePositions(file, position -> position >= 40);
    int start = Math.toIntExact(vector.contentOffset());
    int end = start + Math.toIntExact(vector.contentSizeInBytes());
    Path blob = Scratch.newPath(".bin");
    Files.write(blob, Arrays.copyOfRange(Files.readAllBytes(pathOf(vector)), start, end));

    TestTable table = numbers().create();
    table.commit(List.of(file), List.of());
    commitBlob(table, file, blob, 60);

    table.query("SELECT * FROM {t}").assertRows(Numbers.expected(100, id -> id < 40));
  }

  @ParameterizedTest
  @CsvSource({
    "empty-position-index.bin, 0, 0",
    "small-alternating-values-position-index.bin, 5, 5",
    "small-and-large-values-position-index.bin, 4, 2",
    "all-container-types-position-index.bin, 132561, 66535"
  })
  void blobFromTheCorpus(String name, long cardinality, long deletedHere) throws IOException {
    Path blob = Corpus.resolve("bitmaps/" + name);
    TestTable table = largeTable();
    commitBlob(table, LARGE_FILE, blob, cardinality);

    assertThat(table.query(CHECKSUM).assertSameAsStock().rows().get(0))
        .startsWith(LARGE_FILE.recordCount() - deletedHere + ",");
  }

  private static void commitBlob(TestTable table, DataFile file, Path blob, long cardinality)
      throws IOException {
    DeleteFile vector =
        FileMetadata.deleteFileBuilder(table.iceberg().spec())
            .ofPositionDeletes()
            .withFormat(FileFormat.PUFFIN)
            .withPath(blob.toString())
            .withFileSizeInBytes(Files.size(blob))
            .withContentOffset(0)
            .withContentSizeInBytes(Files.size(blob))
            .withReferencedDataFile(file.location())
            .withRecordCount(cardinality)
            .build();
    table.commit(List.of(), List.of(vector));
  }
}
