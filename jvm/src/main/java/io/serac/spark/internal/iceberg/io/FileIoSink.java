package io.serac.spark.internal.iceberg.io;

import io.serac.spark.internal.spec.StoreObject;
import io.serac.spark.internal.storage.StreamSink;
import java.io.OutputStream;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a new file of a table through its FileIO. */
public final class FileIoSink extends StreamSink {
  private static final Logger LOG = LoggerFactory.getLogger(FileIoSink.class);

  private final OutputFile file;
  private final @Nullable StoreObject object;
  private boolean mayExist;

  /**
   * If {@code object} is not null, the native library may upload the file itself and bypass FileIO.
   * See {@link DirectIo}.
   */
  public FileIoSink(OutputFile file, @Nullable StoreObject object) {
    this.file = file;
    this.object = object;
  }

  @Override
  public @Nullable StoreObject storeObject() {
    mayExist |= object != null;
    return object;
  }

  @Override
  public String location() {
    return file.location();
  }

  @Override
  protected OutputStream create() {
    mayExist = true;
    if (object != null) {
      DirectIo.warnOfFallbackToFileIo("spark.serac.memory.max has no room for an upload's parts");
    }
    return file.createOrOverwrite();
  }

  /** Deletes what was written. It does not throw, since it runs for a task that has failed. */
  public void discard(FileIO io) {
    abandon();
    if (mayExist) {
      delete(io, location());
    }
  }

  /**
   * Deletes a file that no snapshot lists. A failure is only logged, since an orphan file is
   * harmless.
   */
  public static void delete(FileIO io, String location) {
    try {
      io.deleteFile(location);
    } catch (RuntimeException e) {
      LOG.warn("Cannot delete the uncommitted file {}", location, e);
    }
  }
}
