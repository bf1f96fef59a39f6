package io.serac.spark.internal.shuffle;

import io.serac.spark.internal.bridge.BatchBuilder;
import io.serac.spark.internal.bridge.NativeLibrary;
import io.serac.spark.internal.bridge.NativeMemory;
import io.serac.spark.internal.bridge.NativeSorter;
import io.serac.spark.internal.expression.SparkTypes;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.KeyedSpec;
import io.serac.spark.internal.spec.KeyedSpec.RowKey;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.types.StructType;

/**
 * The input of one step of a shuffle: a {@link KeyedSpec} in Spark's types.
 *
 * @param memoryMax the executor's budget
 */
public record KeyedRows(StructType type, int kept, List<RowKey> keys, long memoryMax)
    implements Serializable {

  /** Throws {@link UnsupportedException} if a column or a key is not supported. */
  public void check() {
    new BatchBuilder(type).close();
    NativeSorter.check(Encoded.of(spec()));
  }

  public KeyedSpec spec() {
    return new KeyedSpec(SparkTypes.fields(type, false), kept, keys);
  }

  StructType keptType() {
    return new StructType(Arrays.copyOf(type.fields(), kept));
  }

  /** Prepares the executor for native work. These steps have no stock path to fall back to. */
  public void startTask() {
    NativeLibrary.require();
    NativeMemory.limitTo(memoryMax);
  }
}
