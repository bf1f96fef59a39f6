package io.serac.spark.internal.iceberg.write;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.serac.spark.internal.FileNumbers;
import io.serac.spark.internal.Json;
import io.serac.spark.internal.bridge.NativeVectors;
import io.serac.spark.internal.iceberg.FileIoSink;
import io.serac.spark.internal.iceberg.FileIoSource;
import io.serac.spark.internal.iceberg.FileJson;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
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

  /** The new vectors, their data files, and the delete files that they replace. */
  public WriteResult finish() throws IOException {
    WriteResult.Builder result = WriteResult.builder();
    if (files.size() == 0) {
      return result.build();
    }
    ObjectNode request = Json.object().put("id", task.operationId());
    ArrayNode listed = request.putArray("files");
    for (int file = 0; file < files.size(); file++) {
      String path = files.path(file).toString();
      Collection<DeleteFile> merged = earlier.get(path) == null ? List.of() : earlier.get(path);
      listed.addObject().put("path", path).set("earlier", FileJson.positionDeletes(merged, path));
      // A delete file that spans data files must stay for the others.
      merged.stream()
          .filter(ContentFileUtil::isFileScoped)
          .forEach(result::addRewrittenDeleteFiles);
      result.addReferencedDataFiles(path);
    }

    FileIoSink puffin = new FileIoSink(task.puffinFiles().newOutputFile().encryptingOutputFile());
    sink = puffin;
    FileIoSource source = new FileIoSource(task.table().io(), task.settings().localIo());
    JsonNode report = Json.parse(vectors.write(Json.bytes(request), source, puffin));
    puffin.close();
    for (int file = 0; file < files.size(); file++) {
      JsonNode vector = report.required("vectors").required(file);
      result.addDeleteFiles(
          files
              .detail(file)
              .withPath(puffin.location())
              .withFileSizeInBytes(report.required("size").asLong())
              .withContentOffset(vector.required("offset").asLong())
              .withContentSizeInBytes(vector.required("length").asLong())
              .withRecordCount(vector.required("cardinality").asLong())
              .build());
    }
    return result.build();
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
