package io.serac.spark.internal.bridge;

import java.io.IOException;

/** Opens files for the native core, which calls this through JNI. */
public interface FileSource {
  /** Opens the file that the table lists at {@code location} with {@code size} bytes. */
  SourceFile open(String location, long size) throws IOException;
}
