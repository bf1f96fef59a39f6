package io.serac.tests.support;

import static io.serac.tests.support.Io.pathOf;
import static io.serac.tests.support.Io.unchecked;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import org.apache.iceberg.ContentFile;

/** Spoils a table's files in place. */
public final class Damage {
  private Damage() {}

  public static void remove(ContentFile<?> file) {
    unchecked(() -> Files.deleteIfExists(pathOf(file)));
  }

  public static void truncate(ContentFile<?> file, long length) {
    rewrite(file, bytes -> Arrays.copyOf(bytes, (int) length));
  }

  public static void flipBit(ContentFile<?> file, long offset) {
    rewrite(
        file,
        bytes -> {
          bytes[(int) offset] ^= 1;
          return bytes;
        });
  }

  public static void rewrite(ContentFile<?> file, UnaryOperator<byte[]> change) {
    Path path = pathOf(file);
    // Otherwise Hadoop would notice first.
    unchecked(() -> Files.deleteIfExists(hadoopChecksums(path)));
    unchecked(() -> Files.write(path, change.apply(Files.readAllBytes(path))));
  }

  /** The file of checksums that Hadoop keeps beside each local file that it writes. */
  public static Path hadoopChecksums(Path file) {
    return file.resolveSibling("." + file.getFileName() + ".crc");
  }
}
