package io.serac.spark.internal.iceberg.changes;

import io.serac.spark.internal.iceberg.scan.TableRead;
import java.util.List;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.connector.read.InputPartition;

/** The work of one task of the feed. {@code projection} is the JSON of the scan's schema. */
record ChangePartition(Broadcast<Table> table, String projection, List<ChangeTask> tasks)
    implements InputPartition {
  TableRead read() {
    return new TableRead(table.value(), table.value().io(), SchemaParser.fromJson(projection));
  }
}
