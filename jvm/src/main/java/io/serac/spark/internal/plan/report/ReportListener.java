package io.serac.spark.internal.plan.report;

import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.fallback.Report;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/** Adds each finished statement to the {@link Report}, and logs that when the application ends. */
public final class ReportListener extends SparkListener {
  private static final Logger LOG = LoggerFactory.getLogger(ReportListener.class);
  private static final List<Setting<Boolean>> SWITCHES =
      List.of(Setting.ENABLED, Setting.READ, Setting.WRITE);
  private static final Set<SparkContext> WATCHED = Collections.newSetFromMap(new WeakHashMap<>());

  /** Spark drops events when its queue is full, so an execution may never be seen to end. */
  private static final int MAX_RUNNING = 1000;

  private final Report report;
  private final SparkConf conf;

  private final Map<Long, Execution> running = new LinkedHashMap<>();

  /**
   * A running execution of a plan.
   *
   * @param root the outermost execution, of which this is a part
   * @param switchedOff the switches that were off as it began
   * @param lastPart the query that ended last among the parts of this execution
   */
  private record Execution(
      long root, List<Setting<Boolean>> switchedOff, AtomicReference<QueryExecution> lastPart) {}

  private ReportListener(Report report, SparkConf conf) {
    this.report = report;
    this.conf = conf;
  }

  /** Starts to watch the session's application, unless that is done already. */
  public static synchronized void watch(SparkSession session) {
    SparkContext application = session.sparkContext();
    if (WATCHED.add(application)) {
      application.addSparkListener(new ReportListener(Report.of(session), application.getConf()));
      if (LOG.isInfoEnabled()) {
        LOG.info(StartupLine.of(session));
      }
    }
  }

  /** Waits until the statements that have ended are in the report. */
  public static void catchUp(SparkSession session) {
    try {
      session.sparkContext().listenerBus().waitUntilEmpty();
    } catch (TimeoutException e) {
      LOG.warn("Serac's report may lack the latest statements, since Spark's listeners lag behind");
    }
  }

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    if (event instanceof SparkListenerSQLExecutionStart start) {
      long root = start.rootExecutionId().getOrElse(start::executionId);
      running.put(
          start.executionId(),
          new Execution(
              root,
              SWITCHES.stream().filter(flag -> isOff(flag, start)).toList(),
              new AtomicReference<>()));
      if (running.size() > MAX_RUNNING) {
        running.remove(running.keySet().iterator().next());
      }
    } else if (event instanceof SparkListenerSQLExecutionEnd end
        && running.containsKey(end.executionId())) {
      Execution ended = Objects.requireNonNull(running.remove(end.executionId()));
      if (end.qe() != null && end.executionFailure().isEmpty()) {
        count(ended, end.qe());
      }
    }
  }

  /** A stream runs each batch in an execution within another, and both name the same query. */
  private void count(Execution ended, QueryExecution query) {
    if (!query.equals(ended.lastPart.get())) {
      PlanEntries.of(query.executedPlan(), part -> whyOff(part, ended.switchedOff))
          .forEach(report::add);
    }
    running.getOrDefault(ended.root, ended).lastPart.set(query);
  }

  private boolean isOff(Setting<Boolean> flag, SparkListenerSQLExecutionStart start) {
    Option<String> own = start.modifiedConfigs().get(flag.key());
    return (own.isDefined() ? own.get() : conf.get(flag.key(), ""))
        .trim()
        .equalsIgnoreCase("false");
  }

  private static Optional<String> whyOff(Setting<Boolean> part, List<Setting<Boolean>> off) {
    return Stream.of(Setting.ENABLED, part)
        .filter(off::contains)
        .findFirst()
        .map(flag -> flag.key() + " is false");
  }

  @Override
  public void onApplicationEnd(SparkListenerApplicationEnd end) {
    StringBuilder summary = new StringBuilder("Serac's report of this application:");
    report
        .value()
        .forEach(
            (entry, count) ->
                summary.append(
                    "%n  %s, %s: %d %s"
                        .formatted(
                            entry.table(),
                            entry.operation(),
                            count,
                            entry.reason() == null
                                ? "native"
                                : "on stock, since " + entry.reason())));
    LOG.info(report.isZero() ? "Serac had no work in this application" : summary.toString());
  }
}
