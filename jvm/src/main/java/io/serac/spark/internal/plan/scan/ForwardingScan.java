package io.serac.spark.internal.plan.scan;

import io.serac.spark.internal.fallback.Report;
import io.serac.spark.internal.fallback.Reported;
import io.serac.spark.internal.iceberg.changes.ChangeScan;
import io.serac.spark.internal.iceberg.scan.RewrittenFiles;
import java.util.List;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsRuntimeV2Filtering;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The base of Serac's scan wrappers. It forwards to the stock scan every method that a physical
 * plan calls. Statistics and partitioning need no forwarding: Spark takes them from the logical
 * plan, which keeps the stock scan.
 */
abstract class ForwardingScan implements SupportsRuntimeV2Filtering, Reported {
  private final Scan stock;
  private final Report.Entry entry;

  /** {@code reason} says why the scan stays on stock, and is null if it does not. */
  ForwardingScan(Scan stock, String table, @Nullable String reason) {
    this.stock = stock;
    this.entry =
        new Report.Entry(table, stock instanceof ChangeScan ? "read changes" : "read", reason);
  }

  @Override
  public List<Report.Entry> reportEntries() {
    return List.of(entry);
  }

  @Override
  public StructType readSchema() {
    return stock.readSchema();
  }

  @Override
  public String description() {
    return stock.description();
  }

  @Override
  public Batch toBatch() {
    return stock.toBatch();
  }

  @Override
  public MicroBatchStream toMicroBatchStream(String checkpoint) {
    return stock.toMicroBatchStream(checkpoint);
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return stock.supportedCustomMetrics();
  }

  @Override
  public CustomTaskMetric[] reportDriverMetrics() {
    return stock.reportDriverMetrics();
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return stock.columnarSupportMode();
  }

  @Override
  public NamedReference[] filterAttributes() {
    return stock instanceof SupportsRuntimeV2Filtering filterable
        ? filterable.filterAttributes()
        : new NamedReference[0];
  }

  @Override
  public void filter(Predicate[] predicates) {
    RewrittenFiles.chooseOnce(stock, () -> ((SupportsRuntimeV2Filtering) stock).filter(predicates));
  }

  @Override
  public final boolean equals(Object other) {
    return other instanceof ForwardingScan that && stock.equals(that.stock);
  }

  @Override
  public final int hashCode() {
    return stock.hashCode();
  }

  @Override
  public final String toString() {
    return description();
  }
}
