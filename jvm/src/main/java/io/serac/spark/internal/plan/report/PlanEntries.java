package io.serac.spark.internal.plan.report;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.fallback.Report;
import io.serac.spark.internal.fallback.Reported;
import io.serac.spark.internal.files.FileScan;
import io.serac.spark.internal.plan.compute.ComputeExec;
import io.serac.spark.internal.plan.files.DeltaScanRule;
import io.serac.spark.internal.plan.files.ScanReport;
import io.serac.spark.internal.plan.write.WriteStrategy;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.datasources.v2.MicroBatchScanExec;

/** Collects the report's entries from a plan that has run. */
final class PlanEntries {
  private final Function<Setting<Boolean>, Optional<String>> whyOff;
  private final List<Report.Entry> entries = new ArrayList<>();

  private PlanEntries(Function<Setting<Boolean>, Optional<String>> whyOff) {
    this.whyOff = whyOff;
  }

  /** {@code whyOff} gives the reason if reads or writes were switched off, which marks no node. */
  static List<Report.Entry> of(
      SparkPlan plan, Function<Setting<Boolean>, Optional<String>> whyOff) {
    PlanEntries found = new PlanEntries(whyOff);
    found.visit(plan);
    return found.entries;
  }

  private void visit(SparkPlan node) {
    List<Report.Entry> own = entriesOf(node);
    own.forEach(entry -> entries.add(isStreamed(node) ? entry.inStream() : entry));
    if (node instanceof ComputeExec compute) {
      entriesOf(compute.children().head())
          .forEach(scan -> entries.addAll(compute.reportEntries(scan.table())));
    } else if (own.isEmpty()) {
      addIfSwitchedOff(node);
    }
    Scala.toJava(node.subqueries()).forEach(this::visit);
    if (node instanceof AdaptiveSparkPlanExec adaptive) {
      visit(adaptive.executedPlan());
    } else if (node instanceof QueryStageExec stage) {
      visit(stage.plan());
    } else if (!ScanReport.isReportNode(node)) {
      Scala.toJava(node.children()).forEach(this::visit);
    }
  }

  private static boolean isStreamed(SparkPlan node) {
    SparkPlan scan = ScanReport.isReportNode(node) ? node.children().head() : node;
    return scan instanceof MicroBatchScanExec
        || (scan instanceof FileSourceScanExec
            && scan.logicalLink().exists(LogicalPlan::isStreaming));
  }

  /** Iceberg's scans and writes are members of Spark's own nodes. */
  private static List<Report.Entry> entriesOf(SparkPlan node) {
    return node instanceof Reported own
        ? own.reportEntries()
        : Plans.membersOfType(node, Reported.class)
            .filter(member -> !(member instanceof SparkPlan))
            .flatMap(member -> member.reportEntries().stream())
            .toList();
  }

  private void addIfSwitchedOff(SparkPlan node) {
    if (node instanceof BatchScanExec scan && Plans.isFromIceberg(scan.scan())) {
      addIfOff(Setting.READ, scan.table().name(), "read");
    } else if (node instanceof FileSourceScanExec scan && DeltaScanRule.readsDelta(scan)) {
      addIfOff(
          Setting.READ,
          FileScan.locationOf(scan),
          isStreamed(scan) ? Report.inStream("read") : "read");
    } else if (Plans.membersOfType(node, Write.class).anyMatch(Plans::isFromIceberg)) {
      Scala.toJava(node.logicalLink().toList()).stream()
          .map(write -> WriteStrategy.entryOf(write, null))
          .forEach(entry -> addIfOff(Setting.WRITE, entry.table(), entry.operation()));
    }
  }

  private void addIfOff(Setting<Boolean> part, String table, String operation) {
    whyOff.apply(part).ifPresent(reason -> entries.add(new Report.Entry(table, operation, reason)));
  }
}
