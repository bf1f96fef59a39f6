package io.serac.spark.internal.files;

import io.serac.spark.internal.expression.SparkValues;
import io.serac.spark.internal.spec.Field;
import io.serac.spark.internal.spec.FileRef;
import io.serac.spark.internal.spec.Generated;
import io.serac.spark.internal.spec.SplitSpec;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Translates each file of Spark's file scan into a {@link SplitSpec}. */
final class FileSplits implements Serializable {
  private static final long serialVersionUID = 1;

  /** The name of each column that the scan reads, before the partition columns. */
  private final String[] dataColumns;

  private final FileConstants constants;
  private final StructType partitionSchema;

  /** The field id of each data column, each constant and each partition column. */
  private final int[] ids;

  private final FileRules rules;

  FileSplits(
      StructType schema,
      FileConstants constants,
      StructType partitionSchema,
      List<Field> fields,
      FileRules rules) {
    this.dataColumns = schema.fieldNames();
    this.constants = constants;
    this.partitionSchema = partitionSchema;
    this.ids = fields.stream().mapToInt(Field::id).toArray();
    this.rules = rules;
  }

  String tableName() {
    return rules.tableName();
  }

  SplitSpec specOf(PartitionedFile split) {
    Map<Integer, Generated> generated = new HashMap<>();
    for (int index = 0; index < dataColumns.length; index++) {
      if (dataColumns[index].equals(ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME())) {
        generated.put(ids[index], new Generated.Position());
      } else if (rules.deletedMarker().equals(Optional.of(dataColumns[index]))) {
        // No deleted row leaves a native scan, so every row is marked as live.
        generated.put(ids[index], constant(DataTypes.ByteType, 0));
      }
    }
    addConstants(constants.columns(), constants.valuesOf(split), dataColumns.length, generated);
    addConstants(
        partitionSchema, split.partitionValues(), ids.length - partitionSchema.size(), generated);
    FileRef file = new FileRef(split.toPath().toString(), split.fileSize());
    return new SplitSpec(
        file, split.start(), split.length(), generated, rules.deletes(split), null);
  }

  /** {@code first} is the index in the scan of the first of {@code columns}. */
  private void addConstants(
      StructType columns, InternalRow values, int first, Map<Integer, Generated> generated) {
    for (int index = 0; index < columns.size(); index++) {
      DataType type = columns.fields()[index].dataType();
      generated.put(ids[first + index], constant(type, values.get(index, type)));
    }
  }

  private static Generated constant(DataType type, @Nullable Object value) {
    return new Generated.Constant(SparkValues.literal(type, value));
  }
}
