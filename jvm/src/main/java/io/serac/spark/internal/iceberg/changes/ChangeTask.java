package io.serac.spark.internal.iceberg.changes;

import java.util.List;
import java.util.stream.StreamSupport;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MergeableScanTask;
import org.apache.iceberg.ScanTask;
import org.apache.iceberg.SplittableScanTask;

/**
 * The rows of a range of one data file that a commit inserted or deleted.
 *
 * @param split the range. Its own list of deletes has those of both other lists
 * @param hidden the deletes whose rows are left out
 * @param only if not empty, the rows are only those that these deletes name
 */
record ChangeTask(Change change, FileScanTask split, List<DeleteFile> hidden, List<DeleteFile> only)
    implements SplittableScanTask<ChangeTask>, MergeableScanTask<ChangeTask> {
  @Override
  public long sizeBytes() {
    return split.sizeBytes();
  }

  @Override
  public int filesCount() {
    return split.filesCount();
  }

  /** One key of an equality delete may name any number of rows. */
  @Override
  public long estimatedRowsCount() {
    long rows = split.estimatedRowsCount();
    return only.isEmpty()
            || only.stream().anyMatch(file -> file.content() == FileContent.EQUALITY_DELETES)
        ? rows
        : Math.min(rows, only.stream().mapToLong(DeleteFile::recordCount).sum());
  }

  @Override
  public Iterable<ChangeTask> split(long targetSize) {
    return StreamSupport.stream(split.split(targetSize).spliterator(), false)
        .map(this::over)
        .toList();
  }

  @Override
  public boolean canMerge(ScanTask other) {
    return other instanceof ChangeTask next
        && change.equals(next.change)
        && split instanceof MergeableScanTask<?> range
        && range.canMerge(next.split);
  }

  @Override
  public ChangeTask merge(ScanTask other) {
    return over((FileScanTask) ((MergeableScanTask<?>) split).merge(((ChangeTask) other).split));
  }

  private ChangeTask over(FileScanTask range) {
    return new ChangeTask(change, range, hidden, only);
  }
}
