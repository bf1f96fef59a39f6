package io.serac.tests.write.support;

import io.serac.tests.support.Io;
import io.serac.tests.support.ObservedFileIo;
import io.serac.tests.support.TestTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;

/** A {@link FileIO} that records the data and delete files it creates, on a disk that can fill. */
public final class FaultyFileIo extends ObservedFileIo {
  public static final String DISK_FULL = "No space left on device";

  private static final long serialVersionUID = 1L;
  private static final Map<Path, Disk> DISKS = new ConcurrentHashMap<>();

  /** The storage under one table's data folder. */
  public static final class Disk {
    private final Map<Path, Long> written = new ConcurrentHashMap<>();
    private final AtomicInteger openStreams = new AtomicInteger();
    private final AtomicLong room = new AtomicLong(Long.MAX_VALUE);
    private volatile boolean failsOnClose;

    public void fillAfter(long bytes) {
      room.set(bytes);
    }

    /** As an object store does, which uploads a file when it is closed. */
    public void failOnClose() {
      failsOnClose = true;
    }

    public long bytesWritten(ContentFile<?> file) {
      return written.getOrDefault(Io.pathOf(file), 0L);
    }

    public int openStreams() {
      return openStreams.get();
    }
  }

  public static Disk diskOf(TestTable table) {
    return DISKS.computeIfAbsent(
        Io.pathOf(table.iceberg().location()).resolve("data"), folder -> new Disk());
  }

  @Override
  public OutputFile newOutputFile(String location) {
    OutputFile local = super.newOutputFile(location);
    for (Map.Entry<Path, Disk> disk : DISKS.entrySet()) {
      if (resolve(location).startsWith(disk.getKey())) {
        return new Output(local, disk.getValue());
      }
    }
    return local;
  }

  private record Output(OutputFile local, Disk disk) implements OutputFile {
    @Override
    public PositionOutputStream create() {
      return new Sink(Io.pathOf(location()), local.create(), disk);
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
      return new Sink(Io.pathOf(location()), local.createOrOverwrite(), disk);
    }

    @Override
    public String location() {
      return local.location();
    }

    @Override
    public InputFile toInputFile() {
      return local.toInputFile();
    }
  }

  private static final class Sink extends PositionOutputStream {
    private final Path path;
    private final PositionOutputStream local;
    private final Disk disk;
    private boolean closed;

    Sink(Path path, PositionOutputStream local, Disk disk) {
      this.path = path;
      this.local = local;
      this.disk = disk;
      disk.openStreams.incrementAndGet();
    }

    @Override
    public long getPos() throws IOException {
      return local.getPos();
    }

    @Override
    public void write(int b) throws IOException {
      write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      if (disk.room.addAndGet(-length) < 0) {
        throw new IOException(DISK_FULL);
      }
      local.write(bytes, offset, length);
      disk.written.merge(path, (long) length, Long::sum);
    }

    @Override
    public void close() throws IOException {
      if (!closed) {
        closed = true;
        local.close();
        disk.openStreams.decrementAndGet();
        if (disk.failsOnClose) {
          throw new IOException(DISK_FULL);
        }
      }
    }
  }
}
