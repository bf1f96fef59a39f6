package io.serac.spark.internal.spec;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What all splits of a scan have in common.
 *
 * @param id identifies the planned scan. Tasks share decoded deletes only if their ids are equal
 * @param fields the columns of each batch
 * @param nameMapping Iceberg's name mapping, for files that were written without field ids
 * @param sparkRules if set, files are read as Spark's Parquet reader does, and not as Iceberg's
 */
public record ScanSpec(
    String id,
    List<Field> fields,
    int batchRows,
    @Nullable List<MappedField> nameMapping,
    @Nullable SparkRules sparkRules,
    VariantRules variants) {

  /** Gives an id to a field that a file knows only by one of {@code names}. */
  public record MappedField(
      @Nullable Integer fieldId, List<String> names, List<MappedField> fields) {}

  /**
   * The session's settings, and the traits of its Spark release, that decide how a file is read.
   *
   * @param widensTypes whether a column is read from a narrower stored type
   * @param nullIfAllFieldsMissing whether a struct that has none of the wanted fields is read as
   *     null
   * @param trustsDatetimes whether dates and timestamps are taken to be proleptic Gregorian if the
   *     file does not say
   * @param trustsInt96 the same for INT96 timestamps
   */
  public record SparkRules(
      boolean caseSensitive,
      boolean widensTypes,
      boolean nullIfAllFieldsMissing,
      boolean trustsDatetimes,
      boolean trustsInt96) {}
}
