package io.serac.tests.delta;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Io;
import io.serac.tests.support.ParquetFooter;
import io.serac.tests.support.Scratch;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.apache.spark.sql.delta.actions.DeletionVectorDescriptor;
import org.apache.spark.sql.delta.deletionvectors.RoaringBitmapArray;
import org.apache.spark.sql.delta.deletionvectors.RoaringBitmapArrayFormat;

/** Commits what Delta's own commands would not: other writers' files, and every form of vector. */
final class Log {
  private static final ObjectMapper JSON = new ObjectMapper();

  private Log() {}

  enum Layout {
    PORTABLE,
    OLD;

    byte[] serialize(long... positions) {
      RoaringBitmapArray bitmap = new RoaringBitmapArray();
      Arrays.stream(positions).forEach(bitmap::add);
      bitmap.runOptimize();
      return bitmap.serializeAsByteArray(
          this == OLD ? RoaringBitmapArrayFormat.Native() : RoaringBitmapArrayFormat.Portable());
    }
  }

  static ObjectNode inline(byte[] bitmap, long cardinality) {
    return vector(
        "i",
        DeletionVectorDescriptor.inlineInLog(bitmap, cardinality).pathOrInlineDv(),
        bitmap,
        cardinality);
  }

  /** Stores the vector outside any table, after some other bytes. */
  static ObjectNode absolute(byte[] bitmap, long cardinality) {
    int offset = 37;
    CRC32 checksum = new CRC32();
    checksum.update(bitmap);
    ByteBuffer bytes =
        ByteBuffer.allocate(offset + bitmap.length + 8).put((byte) 1).position(offset);
    bytes.putInt(bitmap.length).put(bitmap).putInt((int) checksum.getValue());
    Path file = Scratch.newPath(" with 100% #odd.bin");
    Io.unchecked(() -> Files.write(file, bytes.array()));
    return vector("p", file.toUri().toString(), bitmap, cardinality).put("offset", offset);
  }

  private static ObjectNode vector(String storage, String where, byte[] bitmap, long cardinality) {
    return JSON.createObjectNode()
        .put("storageType", storage)
        .put("pathOrInlineDv", where)
        .put("sizeInBytes", bitmap.length)
        .put("cardinality", cardinality);
  }

  /** Gives a vector to the only data file of an unpartitioned table. */
  static void setVector(DeltaTable table, ObjectNode vector) {
    Path file = table.files(".parquet").get(0);
    ObjectNode removed =
        JSON.createObjectNode().put("path", file.getFileName().toString()).put("dataChange", true);
    commit(
        table,
        JSON.createObjectNode().set("remove", removed),
        JSON.createObjectNode().set("add", added(file).set("deletionVector", vector)));
  }

  static void addFile(DeltaTable table, Path parquet) {
    Path file =
        Io.unchecked(() -> Files.move(parquet, table.folder().resolve(parquet.getFileName())));
    commit(table, JSON.createObjectNode().<ObjectNode>set("add", added(file)));
  }

  private static ObjectNode added(Path file) {
    ObjectNode add =
        JSON.createObjectNode()
            .put("path", file.getFileName().toString())
            .put("size", file.toFile().length());
    add.putObject("partitionValues");
    String stats = "{\"numRecords\": " + ParquetFooter.read(file).getNum_rows() + "}";
    return add.put("modificationTime", 0).put("dataChange", true).put("stats", stats);
  }

  private static void commit(DeltaTable table, JsonNode... actions) {
    Path next =
        IntStream.iterate(0, version -> version + 1)
            .mapToObj(version -> table.folder().resolve("_delta_log/%020d.json".formatted(version)))
            .filter(Files::notExists)
            .findFirst()
            .orElseThrow();
    Io.unchecked(() -> Files.write(next, Arrays.stream(actions).map(JsonNode::toString).toList()));
  }
}
