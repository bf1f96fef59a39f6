package io.serac.spark.internal.spec;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A table's Parquet write properties. Each size is the one at which its unit ends.
 *
 * @param minCheckRows the fewest rows between two checks of a row group's size
 * @param maxCheckRows the most rows between two such checks
 * @param columns the options of single columns, by field id
 * @param defaults the options of the columns that {@code columns} does not list
 * @param footer the key-value metadata of each file's footer
 */
public record ParquetOptions(
    Codec codec,
    PageVersion pageVersion,
    int rowGroupBytes,
    int minCheckRows,
    int maxCheckRows,
    int pageBytes,
    int pageRows,
    int dictionaryBytes,
    Map<Integer, ColumnOptions> columns,
    ColumnOptions defaults,
    Map<String, String> footer) {

  /** The properties that may differ between columns. A column need not have a bloom filter. */
  public record ColumnOptions(
      boolean dictionary, boolean statistics, @Nullable Long bloomFilterBytes) {}

  /** The two layouts of Parquet's data pages. */
  public enum PageVersion {
    V1,
    V2
  }

  /** A compression codec for pages. */
  public sealed interface Codec {
    /** The codecs that have no level. */
    enum Simple implements Codec {
      UNCOMPRESSED,
      SNAPPY,
      LZ4,
      LZ4_RAW
    }

    /** gzip at a level from 0 to 9. */
    record Gzip(int level) implements Codec {}

    /** zstd at a level up to 22. */
    record Zstd(int level) implements Codec {}
  }
}
