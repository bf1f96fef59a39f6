package io.serac.spark.internal.bridge;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A file being written. The native core calls this through JNI, and rethrows what it throws. */
public interface SinkFile {
  String location();

  /** A description of an object that the core should write itself, or null. It holds secrets. */
  default byte @Nullable [] storeObject() {
    return null;
  }

  /** Appends {@code source}, which is native memory: only read it, and only during the call. */
  void write(ByteBuffer source) throws IOException;
}
