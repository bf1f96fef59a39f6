package io.serac.spark.internal.delta;

import java.io.Closeable;
import java.io.IOException;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** One split's batches. */
interface Batches extends Closeable {
  /** The next batch, valid until the next call, or null at the end. */
  @Nullable ColumnarBatch next() throws IOException;
}
