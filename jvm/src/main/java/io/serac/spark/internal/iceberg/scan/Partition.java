package io.serac.spark.internal.iceberg.scan;

import java.util.Comparator;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ScanTaskGroup;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.sql.connector.read.InputPartition;

/** What one of Iceberg's input partitions holds: the work of one task. */
record Partition(
    InputPartition stock,
    Table table,
    FileIO io,
    ScanTaskGroup<FileScanTask> taskGroup,
    Schema projection,
    boolean caseSensitive) {

  /**
   * The schema that gives a field its type: the projection, else the table's, else the newest that
   * had it. Only the last reads the table's metadata.
   */
  Optional<Schema> schemaWith(int fieldId) {
    Predicate<Schema> hasField = schema -> schema.findField(fieldId) != null;
    return Stream.of(projection, table.schema())
        .filter(hasField)
        .findFirst()
        .or(
            () ->
                table.schemas().values().stream()
                    .filter(hasField)
                    .max(Comparator.comparingInt(Schema::schemaId)));
  }
}
