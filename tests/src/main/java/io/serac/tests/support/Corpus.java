package io.serac.tests.support;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;

/** The folder of files written by other engines, which is not part of the repository. */
public final class Corpus {
  private static final Path ROOT =
      Path.of(System.getenv().getOrDefault("SERAC_CORPUS", "../shared/corpus")).toAbsolutePath();

  private Corpus() {}

  /** A path in the corpus. Skips the calling test if there is no corpus. */
  public static Path resolve(String path) {
    assumeTrue(Files.isDirectory(ROOT), () -> "SERAC_CORPUS names no folder: " + ROOT);
    return ROOT.resolve(path);
  }
}
