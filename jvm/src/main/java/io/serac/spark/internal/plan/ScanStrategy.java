package io.serac.spark.internal.plan;

import io.serac.spark.internal.Settings;
import io.serac.spark.internal.bridge.UnsupportedException;
import io.serac.spark.internal.iceberg.IcebergScans;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.planning.PhysicalOperation;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.collection.immutable.List$;

/**
 * Swaps an Iceberg scan for a wrapper, and has Spark plan the result as it would have.
 *
 * <p>Spark's own scan node stays, and with it dynamic pruning and storage-partitioned joins. A
 * columnar rule could do the swap too, but under AQE it would not show in {@code EXPLAIN}.
 */
public final class ScanStrategy extends SparkStrategy {
  private static final Logger LOG = LoggerFactory.getLogger(ScanStrategy.class);
  private static final String ICEBERG_SOURCE = "org.apache.iceberg.spark.source.";

  private final SparkSession session;

  public ScanStrategy(SparkSession session) {
    this.session = session;
  }

  @Override
  public scala.collection.immutable.List<SparkPlan> apply(LogicalPlan plan) {
    scala.collection.immutable.List<SparkPlan> none = List$.MODULE$.empty();
    var operation = PhysicalOperation.unapply(plan);
    if (operation.isEmpty()) {
      return none;
    }
    LogicalPlan leaf = operation.get()._3();
    Optional<Scan> stock = icebergScanOf(leaf).filter(scan -> Settings.isEnabled(session));
    if (stock.isEmpty()) {
      return none;
    }
    if (!(leaf instanceof DataSourceV2ScanRelation)) {
      LOG.info("{} stays on stock: streaming reads are not native", stock.get().description());
      return none;
    }
    List<Expression> conditions = new ArrayList<>();
    operation.get()._2().foreach(conditions::add);
    return wrap(stock.get(), conditions)
        .map(scan -> session.sessionState().planner().plan(withScan(plan, scan)).next())
        .map(planned -> none.$colon$colon(planned))
        .orElse(none);
  }

  private Optional<Scan> wrap(Scan stock, List<Expression> conditions) {
    Settings settings = Settings.of(session);
    String reason;
    try {
      return IcebergScans.readerFactory(stock, conditions, settings)
          .map(readers -> new NativeScan(stock, readers));
    } catch (UnsupportedException e) {
      reason = e.reason();
    } catch (LinkageError e) {
      reason =
          "this build of Spark or Iceberg is not supported, or Iceberg's jar is not on the same"
              + " class path as this plugin's: "
              + e;
    }
    settings.allowFallback("the scan " + stock.description(), reason);
    LOG.info("{} stays on stock: {}", stock.description(), reason);
    return Optional.of(new StockScan(stock, reason));
  }

  /** Goes by the name, since Iceberg may be absent from the class path. */
  private static Optional<Scan> icebergScanOf(LogicalPlan plan) {
    for (int i = 0; plan instanceof LeafNode && i < plan.productArity(); i++) {
      if (plan.productElement(i) instanceof Scan scan
          && scan.getClass().getName().startsWith(ICEBERG_SOURCE)) {
        return Optional.of(scan);
      }
    }
    return Optional.empty();
  }

  /** Copies a chain of projections and filters, with another scan at its end. */
  private static LogicalPlan withScan(LogicalPlan plan, Scan scan) {
    if (!(plan instanceof DataSourceV2ScanRelation)) {
      return plan.mapChildren(child -> withScan(child, scan));
    }
    Object[] members = new Object[plan.productArity()];
    for (int i = 0; i < members.length; i++) {
      members[i] = plan.productElement(i) instanceof Scan ? scan : plan.productElement(i);
    }
    return plan.makeCopy(members);
  }
}
