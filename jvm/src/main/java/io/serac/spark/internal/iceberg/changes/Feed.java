package io.serac.spark.internal.iceberg.changes;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.SparkReadConf;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** The change feed of one table, with the columns and the options of one read. */
record Feed(Table table, Schema columns, CaseInsensitiveStringMap options, SparkSession session) {
  /** The fields of {@code _partition} get ids from here on, since theirs may be a column's too. */
  private static final int FIRST_FREE_ID = 1 << 30;

  SparkReadConf conf() {
    return new SparkReadConf(session, table, options);
  }

  History history() {
    return new History(table, options);
  }

  /** The fields of {@code wanted}: first the feed's constants, then the table's, then metadata. */
  Schema project(StructType wanted) {
    List<NestedField> fields = new ArrayList<>();
    List<StructField> data = new ArrayList<>();
    List<NestedField> metadata = new ArrayList<>();
    for (StructField field : wanted.fields()) {
      if (columns.asStruct().field(field.name()) != null) {
        data.add(field);
        continue;
      }
      Change.CONSTANTS.stream()
          .filter(constant -> constant.name().equals(field.name()))
          .findAny()
          .ifPresentOrElse(fields::add, () -> metadata.add(metadataColumn(field.name())));
    }
    fields.addAll(
        SparkSchemaUtil.prune(columns, new StructType(data.toArray(StructField[]::new))).columns());
    fields.addAll(metadata);
    return new Schema(fields);
  }

  private NestedField metadataColumn(String name) {
    NestedField column = MetadataColumns.metadataColumn(table, name);
    AtomicInteger ids = new AtomicInteger(FIRST_FREE_ID);
    return NestedField.from(column)
        .ofType(TypeUtil.assignFreshIds(column.type(), ids::getAndIncrement))
        .build();
  }
}
