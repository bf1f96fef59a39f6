package io.serac.spark.internal.shuffle;

import io.serac.spark.internal.bridge.NativeSplitter;
import io.serac.spark.internal.bridge.PickedColumns;
import io.serac.spark.internal.metrics.NodeMetrics;
import io.serac.spark.internal.metrics.ShuffleMetrics;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.ShuffleSpec;
import io.serac.spark.internal.spec.ShuffleSpec.Distribution;
import java.io.IOException;
import java.io.Serializable;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.unsafe.hash.Murmur3_x86_32;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a task's input into the rows that go through Spark's shuffle. Each has an <em>address</em>
 * and a <em>piece</em>, which is the bytes of some rows that belong in one shuffle partition.
 *
 * <p>Spark's exchange can only hash a row to its partition. A partition's address is therefore a
 * positive number that Spark hashes to it. The exchange stays Spark's own, with all that adaptive
 * query execution does to it.
 */
public final class Pieces implements RowSource {
  public static final int ADDRESS_COLUMN = 0;
  public static final int PIECE_COLUMN = 1;
  private static final int SPARK_SEED = 42;

  private final IncomingBatches input;
  private final NativeSplitter splitter;
  private final int[] addresses;
  private final SQLMetric rowCount;
  private final UnsafeRowWriter row = new UnsafeRowWriter(2);

  private Pieces(Sender sender, Iterator<InternalRow> input) {
    sender.rows.startTask();
    this.input = new IncomingBatches(input, sender.rows);
    this.splitter = new NativeSplitter(sender.spec);
    this.addresses = sender.addresses;
    this.rowCount = sender.metrics.of(ShuffleMetrics.SHUFFLED_ROWS);
  }

  /** What the driver sends to each task. */
  public static final class Sender implements Serializable {
    private static final long serialVersionUID = 1;

    private final KeyedRows rows;
    private final Encoded<ShuffleSpec> spec;
    private final int[] addresses;
    private final NodeMetrics metrics;

    public Sender(KeyedRows rows, Distribution distribution, int partitions, NodeMetrics metrics) {
      this.rows = rows;
      this.spec = Encoded.of(new ShuffleSpec(rows.spec(), distribution));
      this.addresses = addresses(partitions);
      this.metrics = metrics;
    }

    public Iterator<InternalRow> piecesOf(Iterator<InternalRow> input) {
      return new Pieces(this, input).iterator();
    }
  }

  private static int[] addresses(int partitions) {
    int[] addresses = new int[partitions];
    for (int address = 1, missing = partitions; missing > 0; address++) {
      int partition = Math.floorMod(Murmur3_x86_32.hashInt(address, SPARK_SEED), partitions);
      if (addresses[partition] == 0) {
        addresses[partition] = address;
        missing--;
      }
    }
    return addresses;
  }

  @Override
  public @Nullable InternalRow next() throws IOException {
    int partition = splitter.advance();
    while (partition == NativeSplitter.DONE) {
      PickedColumns batch = input.next();
      if (batch == null) {
        input.close();
        splitter.close();
        return null;
      }
      splitter.load(batch);
      rowCount.add(batch.batch().numRows());
      partition = splitter.advance();
    }
    row.reset();
    row.write(ADDRESS_COLUMN, addresses[partition]);
    row.write(PIECE_COLUMN, splitter.piece());
    return row.getRow();
  }
}
