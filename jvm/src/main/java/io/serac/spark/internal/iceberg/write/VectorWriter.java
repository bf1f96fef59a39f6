package io.serac.spark.internal.iceberg.write;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.serac.spark.internal.FileNumbers;
import io.serac.spark.internal.Json;
import io.serac.spark.internal.bridge.FileSource;
import io.serac.spark.internal.bridge.NativeBatch;
import io.serac.spark.internal.bridge.NativeVectors;
import io.serac.spark.internal.bridge.SinkFile;
import io.serac.spark.internal.iceberg.FileIoSink;
import io.serac.spark.internal.iceberg.FileIoSource;
import io.serac.spark.internal.iceberg.FileJson;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.io.WriteResult;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Writes one Puffin file, with a deletion vector for each data file that it is told of. */
public final class VectorWriter implements AutoCloseable {
  private final WriteTask task;
  private final Map<String, ? extends Collection<DeleteFile>> earlier;
  private final NativeVectors vectors;
  private final FileNumbers<FileMetadata.Builder> files = new FileNumbers<>();
  private @Nullable FileIoSink sink;

  /** Each new vector also holds all that {@code earlier} lists for its data file. */
  public VectorWriter(WriteTask task, Map<String, ? extends Collection<DeleteFile>> earlier) {
    this.task = task;
    this.earlier = earlier;
    this.vectors = new NativeVectors(task.settings().memoryMax());
  }

  /** The data file's number, or {@link FileNumbers#UNKNOWN}. */
  public int find(UTF8String path) {
    return files.find(path);
  }

  public int addFile(UTF8String path, PartitionSpec spec, StructLike partition) {
    FileMetadata.Builder entry =
        FileMetadata.deleteFileBuilder(spec).ofPositionDeletes().withFormat(FileFormat.PUFFIN);
    return files.add(path, entry.withPartition(partition).withReferencedDataFile(path.toString()));
  }

  public void delete(int file, long position) {
    vectors.add(file, position);
  }

  /** Adds a bitmap's positions, and returns how many it has. */
  public long delete(int file, byte[] bitmap) {
    return vectors.add(file, bitmap);
  }

  /** Adds the deleted rows of a batch of {@code _pos} and {@code _deleted}. */
  public void delete(int file, NativeBatch marked) {
    vectors.add(file, marked);
  }

  /** The new vectors, their data files, and the delete files that they replace. */
  public WriteResult finish() throws IOException {
    WriteResult.Builder result = WriteResult.builder();
    for (Written written : files.size() == 0 ? List.<Written>of() : write(Mode.ALL)) {
      DeleteFile vector = Objects.requireNonNull(written.vector());
      result.addDeleteFiles(vector).addReferencedDataFiles(vector.referencedDataFile());
      result.addRewrittenDeleteFiles(replaced(earlierOf(vector.referencedDataFile())));
    }
    return result.build();
  }

  /**
   * Those of a data file's position deletes that its new vector replaces. Other files need the
   * rest.
   */
  public static List<DeleteFile> replaced(Collection<DeleteFile> earlier) {
    return earlier.stream().filter(ContentFileUtil::isFileScoped).toList();
  }

  /** Which vectors to write. */
  public enum Mode {
    ALL,
    /** Only for the data files that get a new position. */
    CHANGED,
    /** Reports what {@link #CHANGED} would, and writes nothing. */
    DRY_RUN
  }

  /** One data file's vector, if it got one, and how many of its positions are new. */
  public record Written(@Nullable DeleteFile vector, long newPositions) {}

  /** The outcome for each data file, in the order of their numbers. */
  public List<Written> write(Mode mode) throws IOException {
    ObjectNode request =
        Json.object().put("id", task.operationId()).put("skips_unchanged", mode != Mode.ALL);
    ArrayNode listed = request.putArray("files");
    for (int file = 0; file < files.size(); file++) {
      String path = files.path(file).toString();
      listed
          .addObject()
          .put("path", path)
          .set("earlier", FileJson.positionDeletes(earlierOf(path), path));
    }
    FileIoSink puffin = task.sink(task.puffinFiles().newOutputFile(), 1);
    sink = puffin;
    FileSource source = FileIoSource.of(task.table().io(), task.settings());
    SinkFile target = mode == Mode.DRY_RUN ? new Nowhere(puffin.location()) : puffin;
    JsonNode report = Json.parse(vectors.write(Json.bytes(request), source, target));
    puffin.close();

    List<Written> written = new ArrayList<>();
    for (JsonNode vector : report.required("vectors")) {
      written.add(
          vector.isNull()
              ? new Written(null, 0)
              : new Written(
                  files
                      .detail(written.size())
                      .withPath(puffin.location())
                      .withFileSizeInBytes(report.required("size").asLong())
                      .withContentOffset(vector.required("offset").asLong())
                      .withContentSizeInBytes(vector.required("length").asLong())
                      .withRecordCount(vector.required("cardinality").asLong())
                      .build(),
                  vector.required("new_positions").asLong()));
    }
    return written;
  }

  private Collection<DeleteFile> earlierOf(String path) {
    Collection<DeleteFile> listed = earlier.get(path);
    return listed == null ? List.of() : listed;
  }

  private record Nowhere(String location) implements SinkFile {
    @Override
    public void write(ByteBuffer source) {}
  }

  /** Deletes the Puffin file, finished or not. */
  public void abort() {
    if (sink != null) {
      sink.discard(task.table().io());
    }
  }

  @Override
  public void close() {
    vectors.close();
  }
}
