package io.serac.spark.internal.delta.write;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.delta.DeltaIdentityColumnStatsTracker;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.IdentityColumn;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.constraints.Constraint;
import org.apache.spark.sql.delta.constraints.Constraints;
import org.apache.spark.sql.delta.files.DelayedCommitProtocol;
import org.apache.spark.sql.delta.hooks.AutoCompact$;
import org.apache.spark.sql.delta.schema.InvariantViolationException;
import org.apache.spark.sql.delta.sources.DeltaSQLConf;
import org.apache.spark.sql.delta.stats.DeltaFileStatistics;
import org.apache.spark.sql.delta.stats.DeltaJobStatisticsTracker;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.datasources.BasicWriteJobStatsTracker;
import org.apache.spark.sql.execution.datasources.BasicWriteTaskStats;
import org.apache.spark.sql.execution.datasources.WriteTaskStats;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;
import scala.Option;

/**
 * One native write of a transaction's data files. Delta's own helpers prepare the rows, name the
 * files and describe them, so that generated columns, change data and statistics are Delta's.
 */
final class DataWrite {
  private final NativeTransaction transaction;
  private final WriteRequest request;
  private final SparkSession session;
  private final DelayedCommitProtocol committer;
  private final Option<DeltaJobStatisticsTracker> statistics;
  private final Option<DeltaIdentityColumnStatsTracker> identities;
  private final ParquetFormat format;
  private final boolean isPartitioned;
  private final LogicalPlan plan;

  /**
   * Plans the write, and changes nothing yet.
   *
   * @throws UnsupportedException if Delta has to write
   */
  DataWrite(NativeTransaction transaction, WriteRequest request, Settings settings) {
    this.transaction = transaction;
    this.request = request;
    this.session = request.rows().sparkSession();
    DeltaLog log = transaction.deltaLog();

    var withChangeType = transaction.performCDCPartition(request.rows());
    Dataset<Row> rows = withChangeType._1();
    StructType partitions = withChangeType._2();
    var normalized = transaction.normalizeData(log, request.options(), rows);
    var physical = normalized._2();
    WriteColumns columns =
        new WriteColumns(
            Scala.toJava(physical),
            Scala.toJava(transaction.getPartitioningColumns(partitions, physical)));

    this.isPartitioned = !partitions.isEmpty();
    this.committer = transaction.getCommitter(log.dataPath());
    this.format = new ParquetFormat(transaction, request, columns);
    this.statistics =
        transaction
            .getOptionalStatsTrackerAndStatsCollection(physical, log.dataPath(), partitions, rows)
            ._1();
    this.identities =
        IdentityColumn.createIdentityColumnStatsTracker(
            session,
            log.newDeltaHadoopConf(),
            log.dataPath(),
            transaction.metadata().schema(),
            Scala.list(columns.data()),
            transaction.trackHighWaterMarks().getOrElse(normalized::_4));

    WriteQuery query = new WriteQuery(transaction, request, normalized._1(), columns);
    List<Constraint> constraints =
        Scala.toJava(Constraints.getAll(transaction.metadata(), session));
    constraints.addAll(Scala.toJava(normalized._3()));
    constraints.addAll(request.constraints());
    this.plan =
        query.under(
            new WriteFiles(
                format.specFor(query.isClustered()),
                columns.schema(),
                checks(constraints, query.output()),
                new FileNames(committer, format, columns, log.dataPath()),
                FileStatistics.of(statistics, columns, format.fields()),
                FileStatistics.of(identities, columns, format.fields()),
                format.calendarCheck(),
                settings));
  }

  private List<Expression> checks(List<Constraint> constraints, List<Attribute> columns) {
    List<Expression> checks = transaction.checksOf(constraints, columns);
    if (checks.stream().anyMatch(check -> check.containsPattern(TreePattern.CURRENT_LIKE()))) {
      throw new UnsupportedException("a constraint reads the clock");
    } else if (!checks.isEmpty()
        && isPartitioned
        && !(Boolean)
            session
                .sessionState()
                .conf()
                .getConf(DeltaSQLConf.CONVERT_EMPTY_TO_NULL_FOR_STRING_PARTITION_COL())) {
      throw new UnsupportedException("constraints are to see empty partition values");
    }
    return checks;
  }

  /** Writes the files, and returns the actions that add them. */
  List<FileAction> run() {
    transaction.hasWritten_$eq(true);
    QueryExecution execution = session.sessionState().executePlan(plan, CommandExecutionMode.ALL());
    List<TaskResult> results =
        SQLExecution.withNewExecutionId(
            execution, Option.apply("deltaTransactionalWrite"), () -> runJob(execution));

    committer.commitJob(
        format.job(), Scala.list(results.stream().map(TaskResult::message).toList()));
    Map<String, String> statsOfFile = merged(results, TaskResult::statistics);
    List<FileAction> actions = new ArrayList<>();
    for (AddFile file : Scala.toJava(committer.addedStatuses())) {
      actions.add(
          statistics.isEmpty()
              ? file
              : Scala.copy(
                  file, "stats", Objects.requireNonNull(statsOfFile.get(file.toPath().getName()))));
    }
    if (!actions.isEmpty() && !request.isOptimize()) {
      transaction.registerPostCommitHook(AutoCompact$.MODULE$);
    }
    if (identities.isDefined()) {
      var extremes = new DeltaFileStatistics(Scala.map(merged(results, TaskResult::identities)));
      identities.get().processStats(Scala.<WriteTaskStats>list(List.of(extremes)), 0);
      identities
          .get()
          .highWaterMarks()
          .foreach(transaction.updatedIdentityHighWaterMarks()::$plus$eq);
    }
    actions.addAll(Scala.toJava(committer.changeFiles()));
    return actions;
  }

  private List<TaskResult> runJob(QueryExecution execution) {
    List<TaskResult> results;
    try {
      results =
          Arrays.stream(execution.executedPlan().executeCollect())
              .map(TaskResult::fromRow)
              .toList();
    } catch (Exception failure) {
      if (ExceptionUtils.getRootCause(failure) instanceof InvariantViolationException violation) {
        throw violation;
      }
      throw failure;
    }
    if ((Boolean)
        session.sessionState().conf().getConf(DeltaSQLConf.DELTA_HISTORY_METRICS_ENABLED())) {
      recordHistoryMetrics(results);
    }
    return results;
  }

  private void recordHistoryMetrics(List<TaskResult> results) {
    var tracker =
        new BasicWriteJobStatsTracker(
            new SerializableConfiguration(format.job().getConfiguration()),
            BasicWriteJobStatsTracker.metrics());
    transaction.registerSQLMetrics(session, tracker.driverSideMetrics());
    List<WriteTaskStats> totals = new ArrayList<>();
    results.forEach(result -> totals.add(result.totals()));
    if (!isPartitioned && (results.isEmpty() || results.get(0).totals().numFiles() == 0)) {
      // Delta's first task writes a file even if it has no rows. The history counts that file,
      // though the log leaves it out.
      totals.add(new BasicWriteTaskStats(Scala.list(List.of()), 1, 0, 0));
    }
    tracker.processStats(Scala.list(totals), 0);
  }

  private static Map<String, String> merged(
      List<TaskResult> results, Function<TaskResult, Map<String, String>> part) {
    Map<String, String> all = new HashMap<>();
    results.stream().map(part).forEach(all::putAll);
    return all;
  }
}
