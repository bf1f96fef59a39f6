package io.serac.spark.internal.shuffle;

import java.io.IOException;
import java.util.Iterator;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** The output of one task's step of a shuffle. */
public interface RowSource {
  /** The next row, which is valid until the next call, or null at the end. */
  @Nullable InternalRow next() throws IOException;

  /** The rows for Spark. None is made before it is asked for. */
  default Iterator<InternalRow> iterator() {
    return Stream.generate(this::nextUnchecked).takeWhile(Objects::nonNull).iterator();
  }

  private @Nullable InternalRow nextUnchecked() {
    try {
      return next();
    } catch (IOException e) {
      // Spark and its users tell a missing file by the class of the exception.
      return ExceptionUtils.rethrow(e);
    }
  }
}
