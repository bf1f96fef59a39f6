package io.serac.spark.internal.spec;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one task's rows become data files.
 *
 * @param fields the columns of each file, under the names that the file gives them
 * @param partitioning the values that decide a row's partition. An unpartitioned table has none
 * @param fanout whether every partition keeps a file open. If not, rows must come clustered
 * @param targetBytes the size at which a file ends, and the partition's next file begins
 * @param spark set if the files are to be like those of Spark's own writer, and not like Iceberg's
 */
public record WriteSpec(
    List<Field> fields,
    List<PartitionField> partitioning,
    boolean fanout,
    long targetBytes,
    ParquetOptions parquet,
    @Nullable SparkFiles spark) {

  /** A write of files like Iceberg's. */
  public WriteSpec(
      List<Field> fields,
      List<PartitionField> partitioning,
      boolean fanout,
      long targetBytes,
      ParquetOptions parquet) {
    this(fields, partitioning, fanout, targetBytes, parquet, null);
  }

  /**
   * What is particular to Spark's own Parquet files.
   *
   * @param storedFields how many of the leading fields are stored. The others only partition
   * @param maxRows the number of rows at which a file ends
   * @param int96 whether instants are stored as INT96
   */
  public record SparkFiles(int storedFields, @Nullable Long maxRows, boolean int96) {}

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
