package io.serac.tests.write.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.spark.SeracPlugin;
import java.util.List;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.spark.sql.execution.datasources.v2.WriteToDataSourceV2Exec;

/** Tells who wrote a commit's files, from the files themselves and from the executed plan. */
public final class NativeProof {
  public static final String VERSION = SeracPlugin.class.getPackage().getImplementationVersion();
  public static final String SUMMARY_KEY = "serac.version";

  private NativeProof() {}

  static void assertWroteSomething(Commit commit) {
    assertThat(commit.dataFiles().size() + commit.deleteFiles().size())
        .as("data and delete files added by%n%s", commit.run().plan())
        .isPositive();
  }

  /** Checks that every new data file and delete file is Serac's. */
  static void assertAllNative(Commit commit) {
    List<DataFile> dataFiles = commit.dataFiles();
    List<DeleteFile> vectors = commit.vectors();
    if (dataFiles.isEmpty() && commit.deleteFiles().isEmpty()) {
      return;
    }
    dataFiles.forEach(NativeProof::assertNative);
    commit.deleteFiles().stream()
        .filter(file -> file.format() != FileFormat.PUFFIN)
        .forEach(NativeProof::assertNative);
    vectors.stream()
        .map(DeleteFile::location)
        .distinct()
        .forEach(
            location ->
                assertThat(PuffinFile.read(location).properties())
                    .containsEntry("created-by", "Serac " + VERSION));
    assertVersionInSummaries(commit);

    boolean streaming = !commit.run().nodes(WriteToDataSourceV2Exec.class).isEmpty();
    if (!streaming) {
      assertThat(commit.metric(Commit.ROWS_WRITTEN))
          .as(Commit.ROWS_WRITTEN)
          .isEqualTo(dataFiles.stream().mapToLong(DataFile::recordCount).sum());
      assertThat(commit.metric(Commit.POSITIONS_DELETED) > 0)
          .as("whether %s is positive", Commit.POSITIONS_DELETED)
          .isEqualTo(!commit.deleteFiles().isEmpty());
    }
  }

  /** A compaction is committed by its procedure and not by the write, so it has no such entry. */
  public static void assertVersionInSummaries(Commit commit) {
    assertThat(commit.snapshots())
        .filteredOn(snapshot -> !snapshot.operation().equals(DataOperations.REPLACE))
        .allSatisfy(snapshot -> assertThat(snapshot.summary()).containsEntry(SUMMARY_KEY, VERSION));
  }

  public static void assertNative(ContentFile<?> file) {
    assertThat(ParquetFile.of(file).footer().getCreated_by())
        .startsWith("Serac version " + VERSION);
  }

  /** Checks that stock's writer did all the work. */
  public static void assertAllStock(Commit commit) {
    assertThat(commit.snapshot().summary()).doesNotContainKey(SUMMARY_KEY);
    assertThat(commit.metric(Commit.ROWS_WRITTEN)).isZero();
    assertThat(commit.metric(Commit.POSITIONS_DELETED)).isZero();
  }
}
