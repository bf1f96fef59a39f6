package io.serac.spark.internal.catalyst;

import java.io.IOException;
import java.util.Iterator;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Turns a source that is asked for one item at a time into an iterator for Spark. */
public final class Pulled {
  private Pulled() {}

  /** A source of items. */
  public interface Source<T> {
    /** The next item, which is valid until the next call, or null at the end. */
    @Nullable T next() throws IOException;
  }

  /** No item is made before it is asked for. */
  public static <T> Iterator<T> iterator(Source<T> source) {
    return Stream.generate(() -> next(source)).takeWhile(Objects::nonNull).iterator();
  }

  private static <T> @Nullable T next(Source<T> source) {
    try {
      return source.next();
    } catch (IOException e) {
      // Spark and its users tell a missing file by the class of the exception.
      return ExceptionUtils.rethrow(e);
    }
  }
}
