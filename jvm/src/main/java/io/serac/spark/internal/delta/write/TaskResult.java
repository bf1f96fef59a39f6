package io.serac.spark.internal.delta.write;

import java.io.Serializable;
import java.util.Map;
import org.apache.spark.internal.io.FileCommitProtocol.TaskCommitMessage;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.sql.execution.datasources.BasicWriteTaskStats;
import org.apache.spark.util.Utils;

/**
 * What one task wrote.
 *
 * @param message its actions, for Delta's committer
 * @param totals its part of the metrics in the table's history
 * @param statistics for each file's name, the JSON of its {@code stats}
 * @param identities the same for the extremes of its identity columns
 */
record TaskResult(
    TaskCommitMessage message,
    BasicWriteTaskStats totals,
    Map<String, String> statistics,
    Map<String, String> identities)
    implements Serializable {

  /** A row of one binary column. */
  InternalRow toRow() {
    UnsafeRowWriter row = new UnsafeRowWriter(1);
    row.resetRowWriter();
    row.write(0, Utils.serialize(this));
    return row.getRow();
  }

  static TaskResult fromRow(InternalRow row) {
    return Utils.deserialize(row.getBinary(0), TaskResult.class.getClassLoader());
  }
}
