package io.serac.spark.internal.bridge;

import java.util.stream.IntStream;

/** Some columns of a native batch. Column {@code i} is the batch's column {@code indexes[i]}. */
@SuppressWarnings("ArrayRecordComponent") // the array goes to JNI as it is
public record PickedColumns(NativeBatch batch, int[] indexes) {
  static PickedColumns all(NativeBatch batch) {
    return new PickedColumns(batch, IntStream.range(0, batch.numCols()).toArray());
  }
}
