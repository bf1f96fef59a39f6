package io.serac.spark.internal.spec;

import java.util.List;

/** One source of deleted rows in a data file. */
public sealed interface Delete {
  /** An Iceberg deletion vector, in a Puffin file. */
  record Vector(VectorRef vector) implements Delete {}

  /** An Iceberg position delete file, which may name other data files too. */
  record PositionFile(ParquetFile file) implements Delete {}

  /**
   * The Iceberg equality delete files that have the same key columns and partition.
   *
   * @param scope splits of one scan share a hash table of deleted keys if their scopes are equal
   * @param key the key columns. Each is a primitive, or a chain of structs that leads to one
   * @param dataSequence the data file's sequence number. Only deletes with a higher one apply
   */
  record Equality(List<String> scope, List<Field> key, long dataSequence, List<EqualityFile> files)
      implements Delete {}

  /**
   * A Delta deletion vector.
   *
   * @param keepsItsRows whether the vector lists the only rows to keep, as in a change data feed
   */
  record DeltaVector(DeltaSource source, boolean keepsItsRows) implements Delete {}

  /** Every row except those that these Iceberg deletes name. */
  record AllBut(List<Delete> kept) implements Delete {}

  /** Where a deletion vector lies in its file, and how many positions it must hold. */
  record VectorRef(FileRef file, long offset, long length, long cardinality) {}

  /** A Parquet file of deleted positions or keys, with its listed number of rows. */
  record ParquetFile(FileRef file, long rows) {}

  /** An equality delete file, with the sequence number of the commit that added it. */
  record EqualityFile(ParquetFile delete, long sequence) {}

  /** Where a Delta deletion vector is stored. */
  sealed interface DeltaSource {
    /** The vector has no positions, so its file is not read. */
    record Empty() implements DeltaSource {}

    /** The vector is in a {@code .bin} file. */
    record Stored(VectorRef vector) implements DeltaSource {}

    /** The vector is in the log, with no length or checksum around it. */
    record Inline(Bytes body, long cardinality) implements DeltaSource {}
  }
}
