package io.serac.spark.internal.spec;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A finished data file. Each table format turns this into its own metadata.
 *
 * @param splitOffsets the position of each row group's first byte
 * @param columns the counts and bounds of each primitive or variant field
 */
public record FileResult(
    String path,
    Partition partition,
    long size,
    long rows,
    List<Long> splitOffsets,
    List<ColumnResult> columns) {

  /**
   * The counts and bounds of one field.
   *
   * @param size the compressed size in bytes
   * @param values the number of values, with nulls and NaNs
   * @param nullLists the rows in which the outermost list or map around the field is null
   * @param bounds null if all values are null or NaN
   */
  public record ColumnResult(
      int id,
      long size,
      long values,
      long nulls,
      long nullLists,
      long nans,
      @Nullable ValueRange bounds) {}

  /** The least and the greatest value, whole, in Iceberg's single-value serialization. */
  public record ValueRange(Bytes lower, Bytes upper) {}
}
