package io.serac.spark.internal.spec;

import java.io.Serializable;
import java.util.List;

/**
 * How one task's rows become data files.
 *
 * @param fields the columns of each file, under the names that the file gives them
 * @param partitioning the values that decide a row's partition. An unpartitioned table has none
 * @param fanout whether every partition keeps a file open. If not, rows must come clustered
 * @param targetBytes the size at which a file ends, and the partition's next file begins
 */
public record WriteSpec(
    List<Field> fields,
    List<PartitionField> partitioning,
    boolean fanout,
    long targetBytes,
    ParquetOptions parquet) {

  /** One value of a partition, which is computed from the field with the id {@code sourceId}. */
  public record PartitionField(int sourceId, Transform transform) {}

  /** A partition transform, as Iceberg's specification defines it. */
  public sealed interface Transform extends Serializable {
    /** The transforms that have no parameter. */
    enum Simple implements Transform {
      IDENTITY,
      YEAR,
      MONTH,
      DAY,
      HOUR,
      VOID
    }

    /** A hash of the value, modulo {@code count}. */
    record Bucket(int count) implements Transform {}

    /** A number rounded down to a multiple of {@code width}, or a string cut to that length. */
    record Truncate(int width) implements Transform {}
  }
}
