package io.serac.spark.internal.plan.scan;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.fallback.PlanFallback;
import io.serac.spark.internal.iceberg.changes.ChangeScan;
import io.serac.spark.internal.iceberg.scan.IcebergScans;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.planning.PhysicalOperation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;

/**
 * Replaces an Iceberg scan with a wrapper, and then lets Spark plan the result as usual.
 *
 * <p>Spark's own scan node stays, and with it dynamic pruning and storage-partitioned joins. A
 * columnar rule could do the swap too, but under AQE it would not show in {@code EXPLAIN}.
 */
public final class ScanStrategy extends SparkStrategy {
  private final SparkSession session;

  public ScanStrategy(SparkSession session) {
    this.session = session;
  }

  @Override
  public scala.collection.immutable.List<SparkPlan> apply(LogicalPlan plan) {
    scala.collection.immutable.List<SparkPlan> none = Scala.list(List.of());
    var operation = PhysicalOperation.unapply(plan);
    if (operation.isEmpty()) {
      return none;
    }
    LogicalPlan leaf = operation.get()._3();
    Optional<Scan> stock =
        Plans.icebergScanOf(leaf)
            .filter(scan -> scan instanceof ChangeScan || Settings.readsIceberg(session));
    if (stock.isEmpty()) {
      return none;
    }
    List<Expression> conditions = Scala.toJava(operation.get()._2());
    if (leaf.isStreaming()) {
      // StreamRule has wrapped any other stream that is to be native.
      return stock.get() instanceof ChangeScan
          ? Scala.list(
              List.of(
                  ChangeBatch.plan(
                      leaf, Scala.toJava(operation.get()._1()), conditions, Settings.of(session))))
          : none;
    }
    String table =
        stock.get() instanceof ChangeScan changes
            ? changes.tableName()
            : ((DataSourceV2ScanRelation) leaf).relation().table().name();
    return wrap(stock.get(), table, Scala.toJava(leaf.output()), conditions, Settings.of(session))
        .map(scan -> Scala.list(List.of(planLater(withScan(plan, scan)))))
        .orElse(none);
  }

  /** Returns a native scan, or else one that says why it is not, or empty to leave it unmarked. */
  static Optional<Scan> wrap(
      Scan stock,
      String table,
      List<? extends Attribute> output,
      List<Expression> conditions,
      Settings settings) {
    return PlanFallback.attempt(
        settings,
        () -> "the scan " + stock.description(),
        () ->
            (stock instanceof ChangeScan changes
                    ? Optional.of(changes.nativeReaders(output, conditions, settings))
                    : IcebergScans.readerFactory(stock, output, conditions, settings))
                .map(readers -> new NativeScan(stock, table, readers)),
        reason -> Optional.of(new StockScan(stock, table, reason)));
  }

  /** Copies a chain of projections and filters, with another scan at its end. */
  private static LogicalPlan withScan(LogicalPlan plan, Scan scan) {
    return plan instanceof DataSourceV2ScanRelation
        ? Plans.mapMembers(plan, member -> member instanceof Scan ? scan : member)
        : plan.mapChildren(child -> withScan(child, scan));
  }
}
