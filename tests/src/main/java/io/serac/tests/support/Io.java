package io.serac.tests.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import org.apache.iceberg.ContentFile;

/** Small conveniences for the local files of fixtures. */
public final class Io {
  /** Work that does I/O. */
  public interface Action<T> {
    T run() throws IOException;
  }

  private Io() {}

  /** Lets a fixture be built in a field initializer or a lambda. */
  public static <T> T unchecked(Action<T> action) {
    try {
      return action.run();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Path pathOf(ContentFile<?> file) {
    return pathOf(file.location());
  }

  public static Path pathOf(String location) {
    return Path.of(location.replaceFirst("^file:", ""));
  }
}
