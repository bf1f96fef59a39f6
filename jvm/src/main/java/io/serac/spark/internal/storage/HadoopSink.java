package io.serac.spark.internal.storage;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a new file through Hadoop's file system. */
public final class HadoopSink extends StreamSink {
  private static final Logger LOG = LoggerFactory.getLogger(HadoopSink.class);
  private static final int BUFFER_BYTES = 64 << 10;

  private final Path path;
  private final Configuration hadoop;
  private final long rowGroupBytes;
  private boolean exists;

  /** The file's blocks are no smaller than {@code rowGroupBytes}, as parquet-java's are. */
  public HadoopSink(Path path, Configuration hadoop, long rowGroupBytes) {
    this.path = path;
    this.hadoop = hadoop;
    this.rowGroupBytes = rowGroupBytes;
  }

  @Override
  public String location() {
    return path.toString();
  }

  @Override
  protected OutputStream create() throws IOException {
    FileSystem files = path.getFileSystem(hadoop);
    long blockBytes = Math.max(files.getDefaultBlockSize(path), rowGroupBytes);
    OutputStream stream =
        files.create(path, false, BUFFER_BYTES, files.getDefaultReplication(path), blockBytes);
    exists = true;
    return stream;
  }

  /** Deletes what was written. It does not throw, since it runs for a task that has failed. */
  public void discard() {
    abandon();
    try {
      if (exists) {
        path.getFileSystem(hadoop).delete(path, false);
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("Cannot delete the uncommitted file {}", path, e);
    }
  }
}
