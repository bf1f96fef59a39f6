package io.serac.spark.internal.storage;

import java.io.File;
import java.io.IOException;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.functional.FutureIO;
import org.jspecify.annotations.Nullable;

/** A file that Hadoop reads, with whatever retries its file system has. */
public final class HadoopFile implements StoredFile {
  private final FileSystem system;
  private final Path path;
  private @Nullable FileStatus status;

  public HadoopFile(FileSystem system, Path path) {
    this.system = system;
    this.path = path;
  }

  @Override
  public @Nullable String localPath() {
    // Not a subclass, which may check or redirect what is read.
    if (system.getClass() != LocalFileSystem.class) {
      return null;
    }
    // Hadoop reports a missing file, since Spark knows that by the exception's class.
    File local = ((LocalFileSystem) system).pathToFile(path);
    return local.exists() ? local.getPath() : null;
  }

  /** Like stock, does not trust the size in the table's metadata, which some writers get wrong. */
  @Override
  public long size() throws IOException {
    return status().getLen();
  }

  /** A stream for each read: one that stayed open would keep a connection from the pool. */
  @Override
  public void read(long position, byte[] target) throws IOException {
    var opening =
        system
            .openFile(status().getPath())
            .withFileStatus(status())
            // Otherwise S3A asks for all the rest of the file. The second is the older spelling.
            .opt("fs.option.openfile.read.policy", "random")
            .opt("fs.s3a.experimental.input.fadvise", "random");
    try (FSDataInputStream stream = FutureIO.awaitFuture(opening.build())) {
      stream.readFully(position, target);
    }
  }

  private synchronized FileStatus status() throws IOException {
    if (status == null) {
      status = system.getFileStatus(path);
    }
    return status;
  }
}
