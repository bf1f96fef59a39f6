package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.iceberg.write.IcebergWrite;
import io.serac.spark.internal.plan.shuffle.Arrangement;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.read.Scan;

/**
 * Decides whether, in a copy-on-write command, the task that reads a file can also write its
 * replacement.
 *
 * <p>Stock shuffles every row of those files, to bring each partition's rows together. But the rows
 * of a file are together already, as long as the command leaves them in their partition.
 */
final class FileRewrite {
  private FileRewrite() {}

  /**
   * Returns the query with {@code scanned} in the place of its shuffle and all below that.
   *
   * @throws UnsupportedException if the rows must be shuffled or sorted
   */
  static LogicalPlan withoutShuffle(Arrangement stock, LogicalPlan scanned, IcebergWrite write) {
    if (stock.sort().isPresent()) {
      throw new UnsupportedException("the table's rows are sorted as they are written");
    } else if (stock.isByRange()) {
      throw new UnsupportedException("the table's rows are distributed by range");
    }
    Scan scan = ScanChain.icebergScanOf(scanned);
    for (Expression key : stock.shuffleKeys()) {
      for (Attribute column : Scala.toJava(key.references().toSeq())) {
        if (!(ScanChain.valueOf(column, scanned) instanceof Attribute stored
            && stored.name().equals(column.name()))) {
          throw new UnsupportedException("rows may move to other partitions");
        }
      }
    }
    write.requireFewFilesFrom(scan);
    return Plans.replace(stock.query(), stock.shuffle().orElseThrow(), scanned);
  }
}
