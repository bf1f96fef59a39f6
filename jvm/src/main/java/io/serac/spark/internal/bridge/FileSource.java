package io.serac.spark.internal.bridge;

import java.io.IOException;

/** Opens files for the native core, which calls this through JNI. */
public interface FileSource {
  /** Opens the file that the table lists at {@code location} with {@code size} bytes. */
  SourceFile open(String location, long size) throws IOException;

  /** Lets a killed task stop even while the core finds no row to return. */
  default void checkWanted() {
    Tasks.throwIfKilled();
  }
}
