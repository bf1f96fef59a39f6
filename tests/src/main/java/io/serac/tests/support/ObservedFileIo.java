package io.serac.tests.support;

import static io.serac.tests.support.Io.unchecked;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;

/**
 * A {@link FileIO} over local files that counts what is read, and can make reads fail or wait.
 *
 * <p>Its state is static, keyed by location, because Spark gives tasks copies of it.
 */
public class ObservedFileIo implements FileIO {
  private static final long serialVersionUID = 1L;
  private static final String CATALOG = "observed";
  private static final String RANGED_CATALOG = "ranged";
  private static final String RANGED = "range-readable";
  private static final Map<String, Long> BYTES_READ = new ConcurrentHashMap<>();
  private static final Map<String, ReadHook> HOOKS = new ConcurrentHashMap<>();
  private static final Set<Stream> OPEN = ConcurrentHashMap.newKeySet();

  private boolean ranged;

  /** Runs before each read of a file. */
  public interface ReadHook {
    void beforeRead(long position) throws IOException;
  }

  /** The table as read through this class, with streams that seek, as Hadoop's do. */
  public static TestTable observe(TestTable table) {
    Spark.addCatalog(CATALOG, Map.of("io-impl", ObservedFileIo.class.getName()));
    return table.through(CATALOG);
  }

  /** As {@link #observe}, with streams that also read ranges, as those of object stores do. */
  public static TestTable observeRanged(TestTable table) {
    Spark.addCatalog(
        RANGED_CATALOG, Map.of("io-impl", ObservedFileIo.class.getName(), RANGED, "true"));
    return table.through(RANGED_CATALOG);
  }

  /** The bytes read from a file since the last call for it. */
  public static long takeBytesRead(ContentFile<?> file) {
    Long bytes = BYTES_READ.remove(file.location());
    return bytes == null ? 0 : bytes;
  }

  public static void intercept(ContentFile<?> file, ReadHook hook) {
    HOOKS.put(file.location(), hook);
  }

  public static void stopIntercepting(ContentFile<?> file) {
    HOOKS.remove(file.location());
  }

  public static long openStreams(ContentFile<?> file) {
    return OPEN.stream().filter(stream -> stream.location.equals(file.location())).count();
  }

  /** The local file behind a location. */
  protected Path resolve(String location) {
    return Io.pathOf(location);
  }

  @Override
  public void initialize(Map<String, String> properties) {
    ranged = properties.containsKey(RANGED);
  }

  @Override
  public Map<String, String> properties() {
    return ranged ? Map.of(RANGED, "true") : Map.of();
  }

  @Override
  public InputFile newInputFile(String location) {
    return new Input(
        location, org.apache.iceberg.Files.localInput(resolve(location).toFile()), ranged);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return org.apache.iceberg.Files.localOutput(resolve(location).toFile());
  }

  @Override
  public void deleteFile(String location) {
    unchecked(() -> Files.deleteIfExists(resolve(location)));
  }

  private record Input(String location, InputFile local, boolean ranged) implements InputFile {
    @Override
    public long getLength() {
      return local.getLength();
    }

    @Override
    public boolean exists() {
      return local.exists();
    }

    @Override
    public SeekableInputStream newStream() {
      SeekableInputStream source = local.newStream();
      Stream stream = ranged ? new RangedStream(this, source) : new Stream(this, source);
      OPEN.add(stream);
      return stream;
    }
  }

  private static class Stream extends SeekableInputStream {
    /** Streams may return fewer bytes than asked for, and this one often does. */
    private static final int LONGEST_READ = 10_000;

    private final String location;
    private final SeekableInputStream source;

    Stream(Input input, SeekableInputStream source) {
      this.location = input.location();
      this.source = source;
    }

    @Override
    public long getPos() throws IOException {
      return source.getPos();
    }

    @Override
    public void seek(long position) throws IOException {
      source.seek(position);
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      HOOKS.getOrDefault(location, position -> {}).beforeRead(getPos());
      int count = source.read(buffer, offset, Math.min(length, LONGEST_READ));
      BYTES_READ.merge(location, (long) Math.max(count, 0), Long::sum);
      return count;
    }

    @Override
    public void close() throws IOException {
      OPEN.remove(this);
      source.close();
    }
  }

  private static final class RangedStream extends Stream implements RangeReadable {
    private final long fileLength;

    RangedStream(Input input, SeekableInputStream source) {
      super(input, source);
      this.fileLength = input.getLength();
    }

    @Override
    public synchronized void readFully(long position, byte[] buffer, int offset, int length)
        throws IOException {
      long before = getPos();
      seek(position);
      if (readNBytes(buffer, offset, length) < length) {
        throw new EOFException("Cannot read " + length + " bytes at " + position);
      }
      seek(before);
    }

    @Override
    public int readTail(byte[] buffer, int offset, int length) throws IOException {
      int count = (int) Math.min(length, fileLength);
      readFully(fileLength - count, buffer, offset, count);
      return count;
    }
  }
}
