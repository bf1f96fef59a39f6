package io.serac.spark.internal.iceberg.scan;

import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.fallback.Report;
import io.serac.spark.internal.iceberg.IcebergTypes;
import io.serac.spark.internal.read.ScanRequest;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.Expr;
import io.serac.spark.internal.spec.Field;
import io.serac.spark.internal.spec.FilterSpec;
import io.serac.spark.internal.spec.ScanSpec;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Creates the reader for each task of a native Iceberg scan. The driver sends it to the tasks. */
public final class IcebergReaderFactory implements PartitionReaderFactory {
  /** Opens the splits of an input partition. */
  public interface Opener extends Serializable {
    IcebergReader open(ScanRequest request, InputPartition partition);
  }

  private static final long serialVersionUID = 1;

  private final ScanRequest request;
  private final Opener opener;

  /**
   * A copy of the request's hints, for {@link #equals}. It is transient because only the driver
   * compares factories.
   */
  private final transient List<Expr> hints;

  /**
   * Builds the factory for a scan of {@code projection}.
   *
   * @throws UnsupportedException if a column cannot be read natively
   */
  public static PartitionReaderFactory of(
      Table table, Schema projection, List<Expr> hints, Settings settings, Opener opener) {
    List<Field> fields = IcebergTypes.fields(projection.columns());
    ScanSpec spec = IcebergSpecs.scan(UUID.randomUUID().toString(), table, fields, settings);
    ScanRequest request =
        new ScanRequest(
            Encoded.of(spec),
            Encoded.of(FilterSpec.ofHints(hints)),
            SparkSchemaUtil.convert(projection),
            settings,
            Report.of(SparkSession.active()));
    return new IcebergReaderFactory(request, hints, opener);
  }

  private IcebergReaderFactory(ScanRequest request, List<Expr> hints, Opener opener) {
    this.request = request;
    this.hints = hints;
    this.opener = opener;
  }

  @Override
  public boolean supportColumnarReads(InputPartition partition) {
    return true;
  }

  @Override
  public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition partition) {
    return opener.open(request, partition);
  }

  @Override
  public PartitionReader<InternalRow> createReader(InputPartition partition) {
    throw new UnsupportedOperationException("A native scan returns batches");
  }

  /**
   * Compares only the hints. If two stock scans are equal, their native readers return the same
   * rows as long as they apply the same hints.
   */
  @Override
  public boolean equals(Object other) {
    return other instanceof IcebergReaderFactory that && Objects.equals(hints, that.hints);
  }

  @Override
  public int hashCode() {
    return Objects.hashCode(hints);
  }
}
