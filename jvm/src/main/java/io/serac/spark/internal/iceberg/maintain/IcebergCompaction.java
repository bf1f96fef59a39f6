package io.serac.spark.internal.iceberg.maintain;

import io.serac.spark.internal.iceberg.ListedFiles;
import io.serac.spark.internal.maintain.MaintenanceStep;
import io.serac.spark.internal.maintain.Thresholds;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.PartitionMap;
import org.apache.iceberg.util.PropertyUtil;

/** Chooses the data files of an Iceberg table whose rewrite pays, up to a number of bytes. */
final class IcebergCompaction {
  private final long smallBytes;

  /** For each delete file, the rows of all the data files that it applies to. */
  private final Map<String, Long> rowsInScope = new HashMap<>();

  private final List<FileScanTask> needed = new ArrayList<>();
  private final List<FileScanTask> chosen = new ArrayList<>();

  IcebergCompaction(Table table, List<FileScanTask> files, long maxBytes) {
    long target =
        PropertyUtil.propertyAsLong(
            table.properties(),
            TableProperties.WRITE_TARGET_FILE_SIZE_BYTES,
            TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT);
    this.smallBytes = target / Thresholds.SMALL_DIVISOR;
    PartitionMap<List<FileScanTask>> partitions = PartitionMap.create(table.specs());
    for (FileScanTask task : files) {
      DataFile file = task.file();
      partitions.computeIfAbsent(file.specId(), file.partition(), ArrayList::new).add(task);
      deletesOf(task)
          .forEach(
              deletes ->
                  rowsInScope.merge(ListedFiles.placeOf(deletes), file.recordCount(), Long::sum));
    }
    // The partitions with the most files to remove gain the most, so they get the bytes first.
    List<List<FileScanTask>> groups =
        partitions.values().stream()
            .map(all -> all.stream().filter(task -> isSmall(task) || isWorn(task)).toList())
            .filter(this::pays)
            .sorted(Comparator.comparingInt(group -> -group.size()))
            .toList();
    long bytesLeft = maxBytes;
    for (List<FileScanTask> group : groups) {
      needed.addAll(group);
      List<FileScanTask> fitting = smallestWithin(group, bytesLeft);
      if (pays(fitting)) {
        chosen.addAll(fitting);
        bytesLeft -= bytesOf(fitting);
      }
    }
  }

  /** {@code rewrite} gets the locations of the chosen files. */
  Optional<MaintenanceStep> toStep(Consumer<Set<String>> rewrite) {
    long worn = needed.stream().filter(this::isWorn).count();
    Set<String> locations =
        chosen.stream().map(task -> task.file().location()).collect(Collectors.toSet());
    return MaintenanceStep.ofRewrite(
        "compact",
        Thresholds.reasonToRewrite(needed.size() - worn, worn),
        bytesOf(chosen),
        bytesOf(needed) - bytesOf(chosen),
        () -> rewrite.accept(locations));
  }

  private boolean pays(List<FileScanTask> group) {
    return group.size() >= Thresholds.MANY_FILES || group.stream().anyMatch(this::isWorn);
  }

  private boolean isSmall(FileScanTask task) {
    return task.file().fileSizeInBytes() < smallBytes;
  }

  /** A delete file that applies to several data files is taken to be spread evenly over them. */
  private boolean isWorn(FileScanTask task) {
    List<DeleteFile> applying = deletesOf(task);
    double deletedShare =
        applying.stream()
            .mapToDouble(
                deletes ->
                    (double) deletes.recordCount()
                        / Math.max(1, rowsInScope.getOrDefault(ListedFiles.placeOf(deletes), 0L)))
            .sum();
    return deletedShare >= Thresholds.MANY_DELETED
        || applying.size() >= Thresholds.MANY_DELETE_FILES;
  }

  /**
   * A compaction's files keep the sequence number of the old ones, so Iceberg still matches them
   * with position delete files that were written before they had a name.
   */
  private static List<DeleteFile> deletesOf(FileScanTask task) {
    Long added = task.file().fileSequenceNumber();
    return task.deletes().stream()
        .filter(
            deletes ->
                deletes.content() != FileContent.POSITION_DELETES
                    || added == null
                    || deletes.fileSequenceNumber() == null
                    || deletes.fileSequenceNumber() >= added)
        .toList();
  }

  private static List<FileScanTask> smallestWithin(List<FileScanTask> group, long maxBytes) {
    List<FileScanTask> fitting = new ArrayList<>();
    long bytes = 0;
    for (FileScanTask task :
        group.stream().sorted(Comparator.comparingLong(FileScanTask::length)).toList()) {
      bytes += task.length();
      if (bytes <= maxBytes) {
        fitting.add(task);
      }
    }
    return fitting;
  }

  private static long bytesOf(List<FileScanTask> tasks) {
    return tasks.stream().mapToLong(FileScanTask::length).sum();
  }
}
