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

/** Collects the report's lines from a plan that has run. */
final class PlanLines {
  private final Function<Setting<Boolean>, Optional<String>> whyOff;
  private final List<Report.Line> lines = new ArrayList<>();

  private PlanLines(Function<Setting<Boolean>, Optional<String>> whyOff) {
    this.whyOff = whyOff;
  }

  /** {@code whyOff} gives the reason if reads or writes were switched off, which marks no node. */
  static List<Report.Line> of(SparkPlan plan, Function<Setting<Boolean>, Optional<String>> whyOff) {
    PlanLines found = new PlanLines(whyOff);
    found.visit(plan);
    return found.lines;
  }

  private void visit(SparkPlan node) {
    List<Report.Line> own = linesOf(node);
    own.forEach(line -> lines.add(isStreamed(node) ? line.inStream() : line));
    if (node instanceof ComputeExec compute) {
      linesOf(compute.children().head())
          .forEach(scan -> lines.addAll(compute.reportLines(scan.table())));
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
    return node instanceof MicroBatchScanExec
        || (ScanReport.isReportNode(node)
            && node.children().head().logicalLink().exists(LogicalPlan::isStreaming));
  }

  /** Iceberg's scans and writes are members of Spark's own nodes. */
  private static List<Report.Line> linesOf(SparkPlan node) {
    return node instanceof Reported own
        ? own.reportLines()
        : Plans.membersOfType(node, Reported.class)
            .filter(member -> !(member instanceof SparkPlan))
            .flatMap(member -> member.reportLines().stream())
            .toList();
  }

  private void addIfSwitchedOff(SparkPlan node) {
    if (node instanceof BatchScanExec scan && Plans.isFromIceberg(scan.scan())) {
      addIfOff(Setting.READ, scan.table().name(), "read");
    } else if (node instanceof FileSourceScanExec scan && DeltaScanRule.readsDelta(scan)) {
      addIfOff(Setting.READ, FileScan.locationOf(scan), "read");
    } else if (Plans.membersOfType(node, Write.class).anyMatch(Plans::isFromIceberg)) {
      Scala.toJava(node.logicalLink().toList()).stream()
          .map(write -> WriteStrategy.lineOf(write, null))
          .forEach(line -> addIfOff(Setting.WRITE, line.table(), line.operation()));
    }
  }

  private void addIfOff(Setting<Boolean> part, String table, String operation) {
    whyOff.apply(part).ifPresent(reason -> lines.add(new Report.Line(table, operation, reason)));
  }
}
