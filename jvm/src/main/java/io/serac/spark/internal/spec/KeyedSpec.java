package io.serac.spark.internal.spec;

import java.io.Serializable;
import java.util.List;

/**
 * Rows, and the keys by which they are sorted or distributed.
 *
 * @param kept how many of the first fields are passed on. The others only serve as keys
 * @param keys the most significant first
 */
public record KeyedSpec(List<Field> fields, int kept, List<RowKey> keys) {

  /** A value that is computed from the primitive column at the index {@code column}. */
  public record RowKey(
      int column, WriteSpec.Transform transform, boolean descending, boolean nullsFirst)
      implements Serializable {}
}
