package io.serac.spark.internal.storage;

import io.serac.spark.internal.bridge.SinkFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a new file through a Java stream. The file is not created until the first write. */
public abstract class StreamSink implements SinkFile, Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(StreamSink.class);
  private static final int COPY_BYTES = 256 << 10;

  private @Nullable OutputStream stream;

  protected abstract OutputStream create() throws IOException;

  @Override
  public final void write(ByteBuffer source) throws IOException {
    FileErrors.withLocation(location(), () -> copy(source));
  }

  private ByteBuffer copy(ByteBuffer source) throws IOException {
    if (stream == null) {
      stream = create();
    }
    byte[] buffer = new byte[Math.min(source.remaining(), COPY_BYTES)];
    while (source.hasRemaining()) {
      int length = Math.min(source.remaining(), buffer.length);
      source.get(buffer, 0, length);
      stream.write(buffer, 0, length);
    }
    return source;
  }

  @Override
  public final void close() throws IOException {
    OutputStream open = stream;
    stream = null;
    if (open != null) {
      FileErrors.withLocation(
          location(),
          () -> {
            open.close();
            return open;
          });
    }
  }

  /** Closes a file that is about to be deleted, so that a failure does not matter. */
  protected final void abandon() {
    try {
      close();
    } catch (IOException | RuntimeException e) {
      LOG.debug("Cannot close {}", location(), e);
    }
  }
}
