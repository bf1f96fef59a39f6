package io.serac.spark.internal.iceberg.write;

import java.io.Serializable;
import org.apache.iceberg.MetadataColumns;
import org.apache.spark.sql.types.StructType;

/** Where a deleted row's id has its file and position, and its metadata its spec and partition. */
record DeleteColumns(int file, int position, int specId, int partition) implements Serializable {
  static DeleteColumns of(StructType rowId, StructType metadata) {
    return new DeleteColumns(
        rowId.fieldIndex(MetadataColumns.FILE_PATH.name()),
        rowId.fieldIndex(MetadataColumns.ROW_POSITION.name()),
        metadata.fieldIndex(MetadataColumns.SPEC_ID.name()),
        metadata.fieldIndex(MetadataColumns.PARTITION_COLUMN_NAME));
  }
}
