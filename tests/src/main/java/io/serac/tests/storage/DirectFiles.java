package io.serac.tests.storage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.serac.spark.internal.Json;
import io.serac.spark.internal.Settings;
import io.serac.spark.internal.bridge.NativeVectors;
import io.serac.spark.internal.bridge.SinkFile;
import io.serac.spark.internal.iceberg.direct.DirectIo;
import io.serac.spark.internal.storage.StoredFile;
import io.serac.spark.internal.storage.TaskFiles;
import io.serac.tests.support.Spark;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import org.apache.iceberg.io.ResolvingFileIO;

/** Uses the direct path with no table, for stores that have no server or no FileIO here. */
final class DirectFiles {
  private DirectFiles() {}

  static byte[] describe(Map<String, String> properties, String location) {
    try (ResolvingFileIO io = new ResolvingFileIO()) {
      io.initialize(properties);
      return DirectIo.describe(
          io,
          location,
          Spark.with(Map.of(Route.DIRECT_IO, "true"), () -> Settings.of(Spark.session())));
    }
  }

  /** Writes a Puffin file that deletes position 7, and returns its layout. */
  static JsonNode write(Map<String, String> properties, String location) throws IOException {
    return write(properties, location, 7, Json.object());
  }

  /** The same, merged with the {@code earlier} deletes, which are read from the same store. */
  static JsonNode write(
      Map<String, String> properties, String location, long position, JsonNode earlier)
      throws IOException {
    ObjectNode request = Json.object().put("id", "test");
    request.putArray("files").addObject().put("path", "data.parquet").set("earlier", earlier);
    TaskFiles files =
        new TaskFiles((path, size) -> new Unreadable(describe(properties, path)), false);
    try (NativeVectors vectors = new NativeVectors(0)) {
      vectors.add(0, position);
      return Json.parse(
          vectors.write(
              Json.bytes(request),
              files,
              new Unwritable(location, describe(properties, location))));
    }
  }

  private record Unreadable(byte[] storeObject) implements StoredFile {
    @Override
    public long size() {
      throw new AssertionError("The size was asked of Java");
    }

    @Override
    public void read(long position, byte[] target) {
      throw new AssertionError("The bytes were asked of Java");
    }
  }

  private record Unwritable(String location, byte[] storeObject) implements SinkFile {
    @Override
    public void write(ByteBuffer source) {
      throw new AssertionError("The bytes were given to Java");
    }
  }
}
