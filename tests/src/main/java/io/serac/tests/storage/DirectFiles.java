package io.serac.tests.storage;

import io.serac.spark.internal.bridge.NativeDeletionVectors;
import io.serac.spark.internal.bridge.SinkFile;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.iceberg.io.DirectIo;
import io.serac.spark.internal.spec.Delete;
import io.serac.spark.internal.spec.FileRef;
import io.serac.spark.internal.spec.StoreObject;
import io.serac.spark.internal.spec.VectorsResult;
import io.serac.spark.internal.spec.VectorsSpec;
import io.serac.spark.internal.storage.StoredFile;
import io.serac.spark.internal.storage.TaskFiles;
import io.serac.tests.support.Spark;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.iceberg.io.ResolvingFileIO;

/** Uses the direct path with no table, for stores that have no server or no FileIO here. */
final class DirectFiles {
  private DirectFiles() {}

  static StoreObject describe(Map<String, String> properties, String location) {
    try (ResolvingFileIO io = new ResolvingFileIO()) {
      io.initialize(properties);
      return DirectIo.describe(
          io,
          location,
          Spark.with(Map.of(Route.DIRECT_IO, "true"), () -> Settings.of(Spark.session())));
    }
  }

  /** Writes a Puffin file that deletes position 7, and returns its layout. */
  static VectorsResult write(Map<String, String> properties, String location) throws IOException {
    return write(properties, location, LongStream.of(7), List.of());
  }

  /** The same, merged with the {@code earlier} deletes, which are read from the same store. */
  static VectorsResult write(
      Map<String, String> properties, String location, LongStream positions, List<Delete> earlier)
      throws IOException {
    return write(
        properties, new Unwritable(location, describe(properties, location)), positions, earlier);
  }

  /** The same, into any sink. */
  static VectorsResult write(
      Map<String, String> properties, SinkFile sink, LongStream positions, List<Delete> earlier)
      throws IOException {
    var target = new VectorsSpec.VectorTarget("data.parquet", earlier);
    VectorsSpec spec = new VectorsSpec("test", List.of(target), false);
    TaskFiles files =
        new TaskFiles((path, size) -> new Unreadable(describe(properties, path)), false);
    try (NativeDeletionVectors vectors = new NativeDeletionVectors(0)) {
      positions.forEach(position -> vectors.add(0, position));
      return vectors.write(spec, files, sink);
    }
  }

  /** The one vector of a file that {@link #write} made, as a table would list it. */
  static List<Delete> listed(String location, VectorsResult written) {
    var vector = written.vectors().get(0);
    return List.of(
        new Delete.Vector(
            new Delete.VectorRef(
                new FileRef(location, written.size()),
                vector.offset(),
                vector.length(),
                vector.cardinality())));
  }

  /** A file that stays in memory. */
  record InMemory(String location, ByteArrayOutputStream bytes) implements SinkFile {
    InMemory() {
      this("in memory", new ByteArrayOutputStream());
    }

    @Override
    public void write(ByteBuffer source) throws IOException {
      Channels.newChannel(bytes).write(source);
    }
  }

  private record Unreadable(StoreObject storeObject) implements StoredFile {
    @Override
    public long size() {
      throw new AssertionError("The size was asked of Java");
    }

    @Override
    public void read(long position, byte[] target) {
      throw new AssertionError("The bytes were asked of Java");
    }
  }

  private record Unwritable(String location, StoreObject storeObject) implements SinkFile {
    @Override
    public void write(ByteBuffer source) {
      throw new AssertionError("The bytes were given to Java");
    }
  }
}
