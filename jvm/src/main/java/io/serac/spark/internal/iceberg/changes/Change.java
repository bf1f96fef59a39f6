package io.serac.spark.internal.iceberg.changes;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.ChangelogOperation;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** The values that the feed adds to each row. */
record Change(ChangelogOperation operation, int ordinal, long snapshotId) implements Serializable {
  static final List<NestedField> COLUMNS =
      List.of(
          MetadataColumns.CHANGE_TYPE,
          MetadataColumns.CHANGE_ORDINAL,
          MetadataColumns.COMMIT_SNAPSHOT_ID);

  /** The columns whose values {@link #valueOf} gives. No row of the feed counts as deleted. */
  static final List<NestedField> CONSTANTS =
      Stream.concat(COLUMNS.stream(), Stream.of(MetadataColumns.IS_DELETED)).toList();

  Change(ChangelogOperation operation, Commit commit) {
    this(operation, commit.ordinal(), commit.snapshot().snapshotId());
  }

  Object valueOf(NestedField constant) {
    return List.<Object>of(operation.name(), ordinal, snapshotId, false)
        .get(CONSTANTS.indexOf(constant));
  }

  /** Whether these values pass {@code filter}, which is over {@link #COLUMNS}. */
  boolean passes(Evaluator filter) {
    GenericRecord values = GenericRecord.create(Types.StructType.of(COLUMNS));
    COLUMNS.forEach(column -> values.setField(column.name(), valueOf(column)));
    return filter.eval(values);
  }
}
