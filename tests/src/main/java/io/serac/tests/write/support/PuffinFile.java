package io.serac.tests.write.support;

import static io.serac.tests.support.Io.unchecked;

import io.serac.tests.support.Io;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.puffin.BlobMetadata;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinReader;

/** The footer of a Puffin file, as Iceberg's own reader parses it. */
public record PuffinFile(Map<String, String> properties, List<BlobMetadata> blobs) {

  public static PuffinFile read(String location) {
    InputFile input = org.apache.iceberg.Files.localInput(Io.pathOf(location).toFile());
    try (PuffinReader reader = Puffin.read(input).build()) {
      return new PuffinFile(reader.fileMetadata().properties(), reader.fileMetadata().blobs());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The positions in a DV. Iceberg checks its length, magic, checksum and cardinality. */
  public static long[] positions(DeleteFile vector) {
    byte[] file = unchecked(() -> Files.readAllBytes(Io.pathOf(vector)));
    int start = Math.toIntExact(vector.contentOffset());
    byte[] blob = Arrays.copyOfRange(file, start, start + vector.contentSizeInBytes().intValue());
    LongStream.Builder positions = LongStream.builder();
    PositionDeleteIndex.deserialize(blob, vector).forEach(positions::add);
    return positions.build().toArray();
  }
}
