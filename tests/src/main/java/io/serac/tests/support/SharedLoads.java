package io.serac.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.Supplier;

/** Checks that a scan's tasks share the delete files that they load. */
public final class SharedLoads {
  private static final int ATTEMPTS = 3;

  private SharedLoads() {}

  /**
   * Shared deletes expire after some idle seconds, so a long pause of the JVM between two tasks
   * makes a run load them again. Such a run is repeated. Tasks that share nothing would fail every
   * run.
   */
  public static void assertFilesRead(long expected, Supplier<Run> query) {
    long read = 0;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      read = query.get().metric(Metrics.DELETE_FILES_READ);
      if (read <= expected) {
        break;
      }
    }
    assertThat(read).as("delete files read").isEqualTo(expected);
  }
}
