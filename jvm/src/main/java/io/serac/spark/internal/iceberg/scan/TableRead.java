package io.serac.spark.internal.iceberg.scan;

import java.util.Comparator;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;

/** The table, FileIO and projected columns that all the splits of a task have in common. */
public record TableRead(Table table, FileIO io, Schema projection) {

  /**
   * Finds the schema that gives a field its type. It tries the projection, then the table's current
   * schema, then the newest schema that had the field. Only the last step reads the table's
   * metadata.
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
