package io.serac.spark.internal.plan.files;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.delta.DeltaRules;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.fallback.PlanFallback;
import io.serac.spark.internal.files.FileScan;
import io.serac.spark.internal.metrics.FileScanMetrics;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;

/**
 * Replaces the scans of Delta tables with native ones. The rule runs on the physical plan, since
 * Delta's planner adds its filter on deleted rows only to a scan whose file format it recognizes.
 */
public final class DeltaScanRule extends Rule<SparkPlan> {

  /** The format's class is matched by name, since Delta may be absent from the class path. */
  private static final String FORMAT = "org.apache.spark.sql.delta.DeltaParquetFileFormat";

  private final SparkSession session;

  public DeltaScanRule(SparkSession session) {
    this.session = session;
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    if (ScanReport.isReportNode(plan)) {
      return plan;
    } else if (plan instanceof FileSourceScanExec scan) {
      return readsDelta(scan) && Settings.isEnabled(session, Setting.READ) ? swap(scan) : scan;
    }
    SparkPlan swapped = plan.mapChildren(this::apply);
    return swapped instanceof ProjectExec project ? DeltaFilter.removeBelow(project) : swapped;
  }

  public static boolean readsDelta(FileSourceScanExec scan) {
    return scan.relation().fileFormat().getClass().getName().equals(FORMAT);
  }

  private SparkPlan swap(FileSourceScanExec stock) {
    Settings settings = Settings.of(session);
    HadoopFsRelation relation = stock.relation();
    return PlanFallback.attempt(
        settings,
        () -> "the scan of " + relation.location(),
        () -> {
          List<Expression> conditions = Scala.toJava(stock.dataFilters());
          if (List.of(stock.requiredSchema().fieldNames()).contains(DeltaRules.IS_DELETED)
              && conditions.stream().noneMatch(DeltaFilter::dropsDeletedRows)) {
            throw new UnsupportedException("the query asks for deleted rows");
          }
          FileScanMetrics metrics = ChangeFeedStrategy.metricsForScan(session);
          FileScan scan = new FileScan(stock, new DeltaRules(stock, settings), settings, metrics);
          return ChangeFeedStrategy.recordReport(ScanReport.ofNative("Delta", stock, metrics))
              .over(NativeFormat.replaceIn(stock, scan));
        },
        reason ->
            ChangeFeedStrategy.recordReport(ScanReport.ofStock("Delta", stock, reason))
                .over(stock));
  }
}
