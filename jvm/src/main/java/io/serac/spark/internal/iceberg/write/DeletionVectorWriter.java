package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.bridge.SinkFile;
import io.serac.spark.internal.iceberg.io.FileIoSink;
import io.serac.spark.internal.spec.VectorsResult;
import io.serac.spark.internal.spec.VectorsSpec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.io.WriteResult;
import org.jspecify.annotations.Nullable;

/** Writes deleted positions as deletion vectors, all in one Puffin file. */
public final class DeletionVectorWriter extends PositionWriter {
  private @Nullable FileIoSink sink;

  /** A new vector includes all of its data file's {@code earlier} position deletes. */
  public DeletionVectorWriter(
      WriteTask task, Map<String, ? extends Collection<DeleteFile>> earlier) {
    super(task, earlier);
  }

  @Override
  public WriteResult finish() throws IOException {
    WriteResult.Builder result = newResult();
    for (Written written : files.size() == 0 ? List.<Written>of() : write(Mode.ALL)) {
      result.addDeleteFiles(Objects.requireNonNull(written.vector()));
    }
    return result.build();
  }

  /** Which vectors to write. */
  public enum Mode {
    ALL,
    /** Writes vectors only for the data files that have a newly deleted position. */
    CHANGED,
    /** Reports what {@link #CHANGED} would, and writes nothing. */
    DRY_RUN
  }

  /** One data file's vector, if it got one, and how many of its positions are new. */
  public record Written(@Nullable DeleteFile vector, long newPositions) {}

  /**
   * Writes the Puffin file, and returns each data file's outcome in the order the files were added.
   */
  public List<Written> write(Mode mode) throws IOException {
    VectorsSpec spec = specOf(IntStream.range(0, files.size()), mode != Mode.ALL);
    FileIoSink puffin = task.sink(task.deleteFiles(FileFormat.PUFFIN).newOutputFile(), 1);
    sink = puffin;
    SinkFile target = mode == Mode.DRY_RUN ? new DiscardingSink(puffin.location()) : puffin;
    VectorsResult result = positions.write(spec, earlierFiles(), target);
    puffin.close();

    List<Written> written = new ArrayList<>();
    for (VectorsResult.VectorResult vector : result.vectors()) {
      written.add(
          vector == null
              ? new Written(null, 0)
              : new Written(
                  files
                      .detail(written.size())
                      .newEntry()
                      .withFormat(FileFormat.PUFFIN)
                      .withReferencedDataFile(files.path(written.size()).toString())
                      .withPath(puffin.location())
                      .withFileSizeInBytes(result.size())
                      .withContentOffset(vector.offset())
                      .withContentSizeInBytes(vector.length())
                      .withRecordCount(vector.cardinality())
                      .build(),
                  vector.newPositions()));
    }
    return written;
  }

  private record DiscardingSink(String location) implements SinkFile {
    @Override
    public void write(ByteBuffer source) {}
  }

  @Override
  public void abort() {
    if (sink != null) {
      sink.discard(task.table().io());
    }
  }
}
