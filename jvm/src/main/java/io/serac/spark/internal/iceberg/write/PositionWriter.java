package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.bridge.FileSource;
import io.serac.spark.internal.bridge.NativeBatch;
import io.serac.spark.internal.bridge.NativeDeletionVectors;
import io.serac.spark.internal.iceberg.PositionDeletes;
import io.serac.spark.internal.iceberg.io.FileIoSource;
import io.serac.spark.internal.spec.VectorsSpec;
import io.serac.spark.internal.spec.VectorsSpec.VectorTarget;
import io.serac.spark.internal.write.FileNumbers;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.io.WriteResult;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.spark.unsafe.types.UTF8String;

/** Collects one task's deleted positions by data file, to write them as delete files. */
public abstract class PositionWriter implements AutoCloseable {
  final WriteTask task;
  final NativeDeletionVectors positions;
  final FileNumbers<Place> files = new FileNumbers<>();
  private final Map<String, ? extends Collection<DeleteFile>> earlier;

  /** The partition of a data file, in which its deletes are listed too. */
  record Place(PartitionSpec spec, StructLike partition) {
    FileMetadata.Builder newEntry() {
      return FileMetadata.deleteFileBuilder(spec).ofPositionDeletes().withPartition(partition);
    }
  }

  /** {@code earlier} lists for each data file the position deletes that its new ones include. */
  PositionWriter(WriteTask task, Map<String, ? extends Collection<DeleteFile>> earlier) {
    this.task = task;
    this.earlier = earlier;
    this.positions = new NativeDeletionVectors(task.settings().memoryMax());
  }

  /** The number that {@link #addFile} gave the data file, or {@link FileNumbers#UNKNOWN}. */
  public int find(UTF8String path) {
    return files.find(path);
  }

  public int addFile(UTF8String path, PartitionSpec spec, StructLike partition) {
    StructLike copy =
        spec.isPartitioned()
            ? DataFiles.copy(spec, partition)
            : new PartitionData(spec.partitionType());
    return files.add(path, new Place(spec, copy));
  }

  public void delete(int file, long position) {
    positions.add(file, position);
  }

  /** Adds a bitmap's positions, and returns how many it has. */
  public long delete(int file, byte[] bitmap) {
    return positions.add(file, bitmap);
  }

  /** Adds the deleted rows of a batch of {@code _pos} and {@code _deleted}. */
  public void delete(int file, NativeBatch marked) {
    positions.add(file, marked);
  }

  /**
   * Writes all delete files. Returns them with the data files they refer to and the delete files
   * they replace.
   */
  public abstract WriteResult finish() throws IOException;

  /** Deletes every file, finished or not. */
  public abstract void abort();

  /**
   * Selects the earlier position deletes that a data file's new ones replace, which are those that
   * refer to that file alone. The others must stay, since other data files may need them.
   */
  public static List<DeleteFile> replaced(Collection<DeleteFile> earlier) {
    return earlier.stream().filter(ContentFileUtil::isFileScoped).toList();
  }

  /** Describes the data files that have these numbers. */
  VectorsSpec specOf(IntStream numbers, boolean skipsUnchanged) {
    List<VectorTarget> targets =
        numbers
            .mapToObj(file -> files.path(file).toString())
            .map(path -> new VectorTarget(path, PositionDeletes.of(earlierOf(path), path)))
            .toList();
    return new VectorsSpec(task.operationId(), targets, skipsUnchanged);
  }

  FileSource earlierFiles() {
    return FileIoSource.of(task.table().io(), task.settings());
  }

  /** A result that has all but the new delete files. */
  WriteResult.Builder newResult() {
    WriteResult.Builder result = WriteResult.builder();
    for (int file = 0; file < files.size(); file++) {
      String path = files.path(file).toString();
      result.addReferencedDataFiles(path).addRewrittenDeleteFiles(replaced(earlierOf(path)));
    }
    return result;
  }

  private Collection<DeleteFile> earlierOf(String path) {
    Collection<DeleteFile> listed = earlier.get(path);
    return listed == null ? List.of() : listed;
  }

  @Override
  public void close() {
    positions.close();
  }
}
