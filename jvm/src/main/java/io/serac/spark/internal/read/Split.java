package io.serac.spark.internal.read;

import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.spec.SplitSpec;
import java.io.IOException;

/** A range of one data file, as its table format knows it. */
public interface Split {
  /** The data file's location. */
  String location();

  /**
   * Translates the split for the native reader.
   *
   * @throws UnsupportedException if the stock reader must read it
   */
  SplitSpec toSpec();

  /** Opens the format's stock reader. Its batches have the scan's columns and no deleted row. */
  Batches openOnStock() throws IOException;

  /** Called when the split's turn comes, before it is opened in either way. */
  default void begin() {}
}
