package io.serac.spark.internal.bridge;

import java.io.IOException;

/** Opens files for the native core, which calls this through JNI, from any thread. */
public interface FileSource {
  /** Opens the file that the table lists at {@code location} with {@code size} bytes. */
  SourceFile open(String location, long size) throws IOException;

  /** Lets a killed task stop even while the core finds no row to return. */
  void checkWanted();

  /** Adds what other threads have read to the input of the task, whose thread calls this. */
  void reportBytes();
}
