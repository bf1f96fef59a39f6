package io.serac.spark.internal.plan.scan;

import io.serac.spark.internal.catalyst.Forwarding;
import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.fallback.PlanFallback;
import io.serac.spark.internal.iceberg.scan.IcebergScans;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;

/**
 * Gives native readers to the streams that read Iceberg tables. Iceberg's own stream still plans
 * the batches and keeps the checkpoint.
 *
 * <p>The table is wrapped during analysis, before the stream exists. Spark credits a batch's rows
 * to the very object that it started, so a later wrapper would make the progress report none.
 */
public final class StreamRule extends Rule<LogicalPlan> {
  private final SparkSession session;

  public StreamRule(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return Plans.resolveUp(
        plan,
        node ->
            node instanceof StreamingRelationV2 stream
                    && Plans.isFromIceberg(stream.table())
                    && stream.table().capabilities().contains(TableCapability.MICRO_BATCH_READ)
                    && Settings.isEnabled(session, Setting.READ)
                ? Scala.copy(stream, "table", wrap(stream.table()))
                : node);
  }

  private Table wrap(Table stock) {
    return Forwarding.whole(
        Table.class,
        stock,
        Map.of(
            "newScanBuilder",
            (options, builder) ->
                wrap((ScanBuilder) Objects.requireNonNull(builder.call()), stock.name())));
  }

  private ScanBuilder wrap(ScanBuilder stock, String table) {
    return Forwarding.whole(
        ScanBuilder.class, stock, Map.of("build", (none, original) -> wrap(stock.build(), table)));
  }

  private Scan wrap(Scan stock, String table) {
    if (!Settings.isEnabled(session, Setting.READ)) {
      return stock;
    }
    Settings settings = Settings.of(session).forOptionalPaths();
    return PlanFallback.<Scan>attempt(
        settings,
        () -> "the stream " + stock.description(),
        () -> {
          Settings.requireSwitch(session, Setting.STREAM);
          return new NativeScan(stock, table, IcebergScans.streamReaderFactory(stock, settings));
        },
        label -> new StockScan(stock, table, label));
  }
}
