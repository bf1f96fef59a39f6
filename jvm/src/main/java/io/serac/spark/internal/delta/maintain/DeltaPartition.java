package io.serac.spark.internal.delta.maintain;

import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.first;
import static org.apache.spark.sql.functions.get_json_object;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.when;

import io.serac.spark.internal.maintain.Thresholds;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.delta.DeltaColumnMapping;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * The totals of one partition of a Delta table. Delta's commands choose whole partitions.
 *
 * @param condition the SQL that selects it, which is empty if the table has no partitions
 * @param smallBytes those of the files that {@code OPTIMIZE} would join
 * @param markedRows the stored rows of the files that have a deletion vector
 */
record DeltaPartition(
    String condition,
    long files,
    long bytes,
    long smallFiles,
    long smallBytes,
    long markedFiles,
    long markedBytes,
    long markedRows,
    long deletedRows) {

  /** Sums up the files in the log, for each partition that {@code where} selects. */
  static List<DeltaPartition> listOf(Snapshot snapshot, long smallSize, @Nullable String where) {
    StructField[] keys = snapshot.metadata().partitionSchema().fields();
    Column isSmall = col("size").lt(smallSize);
    Column isMarked = col("deletionVector").isNotNull();
    // A writer must record the row count of a file that has a vector.
    Column rows = get_json_object(col("stats"), "$.numRecords").cast("long");
    Dataset<Row> partitions =
        snapshot
            .allFiles()
            .groupBy(Arrays.stream(keys).map(DeltaPartition::valueOf).toArray(Column[]::new))
            .agg(
                first(array(Arrays.stream(keys).map(DeltaPartition::textOf).toArray(Column[]::new)))
                    .cast("array<string>")
                    .as("serac texts"),
                array(
                        count(lit(1)),
                        total(lit(true), col("size")),
                        total(isSmall, lit(1L)),
                        total(isSmall, col("size")),
                        total(isMarked, lit(1L)),
                        total(isMarked, col("size")),
                        total(isMarked, rows),
                        total(isMarked, col("deletionVector.cardinality")))
                    .as("serac totals"));
    return selected(partitions, where).collectAsList().stream().map(row -> of(row, keys)).toList();
  }

  private static Dataset<Row> selected(Dataset<Row> partitions, @Nullable String where) {
    try {
      return where == null ? partitions : partitions.where(where);
    } catch (Exception e) {
      throw new IllegalArgumentException(
          "Cannot use the argument where => '%s', which for Delta may name only partition columns: %s"
              .formatted(
                  where,
                  e instanceof AnalysisException known ? known.getSimpleMessage() : e.getMessage()),
          e);
    }
  }

  /** The value as the log has it. */
  private static Column textOf(StructField key) {
    Column stored = col("partitionValues").getItem(DeltaColumnMapping.getPhysicalName(key));
    return when(stored.notEqual(""), stored);
  }

  private static Column valueOf(StructField key) {
    return textOf(key).cast(key.dataType()).as(key.name());
  }

  /**
   * Casts the log's text as Delta does. The text is in hexadecimal, since a literal's meaning
   * depends on the parser's settings, and not every value has one.
   */
  private static String conditionOf(StructField key, @Nullable String text) {
    String column = QuotingUtils.quoteIdentifier(key.name());
    return text == null
        ? column + " IS NULL"
        : "%s = CAST(CAST(X'%s' AS STRING) AS %s)"
            .formatted(
                column,
                HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8)),
                key.dataType().sql());
  }

  private static Column total(Column condition, Column value) {
    return coalesce(sum(when(condition, value)), lit(0L));
  }

  private static DeltaPartition of(Row row, StructField[] keys) {
    List<String> texts = row.getList(keys.length);
    String condition =
        IntStream.range(0, keys.length)
            .mapToObj(index -> conditionOf(keys[index], texts.get(index)))
            .collect(Collectors.joining(" AND "));
    List<Long> sums = row.getList(keys.length + 1);
    return new DeltaPartition(
        condition,
        sums.get(0),
        sums.get(1),
        sums.get(2),
        sums.get(3),
        sums.get(4),
        sums.get(5),
        sums.get(6),
        sums.get(7));
  }

  boolean hasManySmallFiles() {
    return smallFiles >= Thresholds.MANY_FILES;
  }

  boolean hasManyDeletedRows() {
    return deletedRows > 0 && deletedRows >= markedRows * Thresholds.MANY_DELETED;
  }
}
