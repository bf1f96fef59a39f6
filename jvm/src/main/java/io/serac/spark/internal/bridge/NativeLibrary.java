package io.serac.spark.internal.bridge;

import io.serac.spark.internal.error.UnsupportedException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Loads the native library, once for each JVM. */
public final class NativeLibrary {
  private static final Logger LOG = LoggerFactory.getLogger(NativeLibrary.class);
  private static final @Nullable String FAILURE = load();

  private NativeLibrary() {}

  /** Throws if the library did not load. The cause has been logged by then. */
  public static void require() {
    if (FAILURE != null) {
      throw new UnsupportedException(FAILURE);
    }
  }

  /** Serac's version. */
  public static native String version();

  /** The instruction set of the kernels that this processor runs. */
  public static native String kernels();

  private static @Nullable String load() {
    try {
      String path = System.getProperty("serac.library.path");
      if (path == null) {
        loadFromJar();
      } else {
        System.load(Path.of(path).toAbsolutePath().toString());
      }
      return null;
    } catch (IOException | LinkageError | RuntimeException e) {
      LOG.warn("Serac's native library did not load, so this JVM runs on stock: {}", e.toString());
      return "the native library did not load: " + e;
    }
  }

  private static void loadFromJar() throws IOException {
    String name = System.mapLibraryName("serac");
    String resource = "/io/serac/native/" + platform() + "/" + name;
    try (InputStream library = NativeLibrary.class.getResourceAsStream(resource)) {
      if (library == null) {
        throw new FileNotFoundException(
            "this jar has no library for " + platform() + ": build it there with `make jars`");
      }
      Path folder =
          Path.of(System.getProperty("serac.library.folder", System.getProperty("java.io.tmpdir")));
      try {
        loadCopy(library, folder, name);
      } catch (IOException | UnsatisfiedLinkError e) {
        // The loader reports a noexec mount as "failed to map segment".
        if (e instanceof IOException
            || String.valueOf(e.getMessage()).contains("failed to map segment")) {
          throw new IOException(
              "%s must be writable and allow execution: name another folder with -Dserac.library.folder (%s)"
                  .formatted(folder, e),
              e);
        }
        throw e;
      }
    }
  }

  private static void loadCopy(InputStream library, Path folder, String name) throws IOException {
    Path copy = Files.createTempFile(folder, "serac-", "-" + name);
    try {
      try (OutputStream out = Files.newOutputStream(copy)) {
        library.transferTo(out);
      }
      System.load(copy.toAbsolutePath().toString());
    } finally {
      Files.delete(copy);
    }
  }

  private static String platform() {
    String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String arch = System.getProperty("os.arch").replace("amd64", "x86_64");
    return (os.startsWith("mac") ? "darwin" : os) + "-" + arch;
  }
}
