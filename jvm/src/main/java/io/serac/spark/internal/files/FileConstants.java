package io.serac.spark.internal.files;

import io.serac.spark.internal.catalyst.Scala;
import java.io.Serializable;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.vectorized.ColumnVectorUtils;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import scala.Function1;
import scala.collection.immutable.Map;

/**
 * Fields of {@code _metadata} that are the same in all rows of a file, such as its path. Spark adds
 * them by wrapping each batch, which is then no longer native. A scan's schema can list them as its
 * last columns instead, and the reader generates them.
 */
public final class FileConstants implements Serializable {
  private static final long serialVersionUID = 1;
  private static final String MARKER = "io.serac.fileConstant";

  private final StructType columns;

  @SuppressWarnings("serial") // Spark sends them to tasks too
  private final Map<String, Function1<PartitionedFile, Object>> extractors;

  FileConstants(StructType schema, FileFormat format) {
    this.columns = part(schema, true);
    this.extractors =
        columns.isEmpty() ? Scala.map(java.util.Map.of()) : format.fileConstantMetadataExtractors();
  }

  /** The column with which a scan asks for Spark's {@code constant} in this way. */
  public static Attribute columnFor(Attribute constant) {
    return constant.withMetadata(new MetadataBuilder().putBoolean(MARKER, true).build());
  }

  /** The columns of {@code schema} that are constants, or those that are not. */
  static StructType part(StructType schema, boolean constants) {
    return new StructType(
        Arrays.stream(schema.fields())
            .filter(field -> field.metadata().contains(MARKER) == constants)
            .toArray(StructField[]::new));
  }

  StructType columns() {
    return columns;
  }

  InternalRow valuesOf(PartitionedFile split) {
    return new GenericInternalRow(
        Arrays.stream(columns.fieldNames())
            .map(
                name ->
                    FileFormat.getFileConstantMetadataColumnValue(name, split, extractors).value())
            .toArray());
  }

  /** One of the columns, for a batch of a stock reader. */
  ColumnVector vector(int column, InternalRow values, int rows) {
    ConstantColumnVector vector =
        new ConstantColumnVector(rows, columns.fields()[column].dataType());
    ColumnVectorUtils.populate(vector, values, column);
    return vector;
  }
}
