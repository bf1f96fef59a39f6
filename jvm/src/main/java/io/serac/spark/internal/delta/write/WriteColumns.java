package io.serac.spark.internal.delta.write;

import io.serac.spark.internal.catalyst.Scala;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.FileSourceMetadataAttribute;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.StructType;

/**
 * The columns of a write under their physical names. The writer takes the data columns first, and
 * then those of the partition.
 *
 * @param all in the order of the query
 */
record WriteColumns(List<Attribute> all, List<Attribute> partition) {
  List<Attribute> data() {
    return all.stream().filter(column -> !partition.contains(column)).toList();
  }

  /** In the writer's order. */
  List<Attribute> written() {
    return Stream.concat(data().stream(), partition.stream()).toList();
  }

  StructType schema() {
    return schemaOf(written());
  }

  static StructType schemaOf(List<Attribute> columns) {
    return DataTypeUtils.fromAttributes(
        Scala.list(
            columns.stream()
                .map(FileSourceMetadataAttribute::cleanupFileSourceMetadataInformation)
                .toList()));
  }
}
