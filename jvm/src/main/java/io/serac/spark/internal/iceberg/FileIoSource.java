package io.serac.spark.internal.iceberg;

import io.serac.spark.internal.bridge.FileSource;
import io.serac.spark.internal.bridge.SourceFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.Callable;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** Reads through the table's FileIO, which alone has the user's credentials. */
public final class FileIoSource implements FileSource {
  private final FileIO io;
  private final boolean readsLocalFiles;

  public FileIoSource(FileIO io, boolean readsLocalFiles) {
    this.io = io;
    this.readsLocalFiles = readsLocalFiles;
  }

  @Override
  public SourceFile open(String location, long size) throws IOException {
    return naming(location, () -> new OpenFile(io.newInputFile(location, size)));
  }

  /** Lets the storage's own exception through if it names the file, and else wraps it. */
  static <T> T naming(String location, Callable<T> work) throws IOException {
    try {
      return work.call();
    } catch (Exception e) {
      if (String.valueOf(e.getMessage()).contains(location)) {
        if (e instanceof RuntimeException unchecked) {
          throw unchecked;
        } else if (e instanceof IOException checked) {
          throw checked;
        }
      }
      throw new IOException(location + ": " + e, e);
    }
  }

  private final class OpenFile implements SourceFile {
    private final InputFile file;
    private @Nullable SeekableInputStream stream;
    private byte[] buffer = {};

    OpenFile(InputFile file) {
      this.file = file;
    }

    @Override
    public @Nullable String localPath() {
      // Not a subclass, which may check or redirect what is read.
      return readsLocalFiles
              && file instanceof HadoopInputFile hadoop
              && hadoop.getFileSystem().getClass() == LocalFileSystem.class
          ? ((LocalFileSystem) hadoop.getFileSystem()).pathToFile(hadoop.getPath()).getPath()
          : null;
    }

    /** Like stock, asks Hadoop and does not trust the manifest, which some writers get wrong. */
    @Override
    public long size() throws IOException {
      return naming(
          file.location(),
          () ->
              file instanceof HadoopInputFile hadoop
                  ? hadoop.getStat().getLen()
                  : file.getLength());
    }

    @Override
    public synchronized void read(long position, ByteBuffer target) throws IOException {
      int length = target.remaining();
      if (buffer.length < length) {
        buffer = new byte[length];
      }
      naming(file.location(), () -> target.put(fill(position, length), 0, length));
    }

    private byte[] fill(long position, int length) throws IOException {
      if (stream == null) {
        stream = file.newStream();
      }
      if (stream instanceof RangeReadable ranges) {
        ranges.readFully(position, buffer, 0, length);
      } else {
        stream.seek(position);
        IOUtil.readFully(stream, buffer, 0, length);
      }
      return buffer;
    }

    @Override
    @SuppressWarnings("deprecation") // Spark still takes a task's input bytes from these statistics
    public synchronized void close(long localBytes) throws IOException {
      if (localBytes > 0) {
        FileSystem.getStatistics("file", RawLocalFileSystem.class).incrementBytesRead(localBytes);
      }
      if (stream != null) {
        stream.close();
      }
    }
  }
}
