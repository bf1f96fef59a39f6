package io.serac.spark.internal.plan.files;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.catalyst.SparkJobs;
import io.serac.spark.internal.catalyst.SparkLine;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import java.io.Serializable;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.logical.DeserializeToObject;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MapElements;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SerializeFromObject;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.util.SizeEstimator;

/**
 * Answers Delta's queries of a small log on the driver.
 *
 * <p>Delta caches the state of each snapshot in 50 partitions, and runs a job over them whenever it
 * lists files: up to three times for a read, and more often for a command. That state never
 * changes. So a small one is fetched once and put into the plan, where Spark's optimizer evaluates
 * Delta's own filters without a job.
 */
public final class DeltaLogRule extends Rule<LogicalPlan> {
  private static final Pattern STATE =
      Pattern.compile("Delta Table State (?:with Stats )?#-?\\d+ - (.*)", Pattern.DOTALL);

  /** The driver filters this many bytes, which describe a few thousand files, faster than a job. */
  private static final int MAX_BYTES = 4 << 20;

  /** A task may send this much, however many tasks there are, since rows are spread unevenly. */
  private static final int MIN_SHARE_BYTES = 128 << 10;

  private static final Map<RDD<?>, SoftReference<List<InternalRow>>> FETCHED =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** The logs that were too large once. They are not tried again, since that costs a job. */
  private static final Set<String> LARGE = ConcurrentHashMap.newKeySet();

  private final SparkSession session;

  public DeltaLogRule(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.exists(node -> !listsFiles(node)) ? plan : withLocalState(plan);
  }

  /** Other queries keep their tasks, since a checkpoint, for one, writes a file in each. */
  private static boolean listsFiles(LogicalPlan node) {
    return node instanceof Project
        || node instanceof Filter
        || node instanceof Join
        || node instanceof DeserializeToObject
        || node instanceof MapElements
        || node instanceof SerializeFromObject
        || node instanceof LogicalRDD
        || node instanceof LocalRelation;
  }

  private LogicalPlan withLocalState(LogicalPlan plan) {
    if (!(plan instanceof LogicalRDD leaf)) {
      return plan.mapChildren(this::withLocalState);
    }
    Matcher name = STATE.matcher(String.valueOf(leaf.rdd().name()));
    if (!name.matches() || LARGE.contains(name.group(1)) || !isEnabled()) {
      return plan;
    }
    Optional<List<InternalRow>> rows =
        Optional.ofNullable(FETCHED.get(leaf.rdd())).map(SoftReference::get).or(() -> fetch(leaf));
    if (rows.isEmpty()) {
      LARGE.add(name.group(1));
      return plan;
    }
    return SparkLine.localRows(Scala.toJava(leaf.output()), rows.get());
  }

  private boolean isEnabled() {
    return Settings.isEnabled(session, Setting.READ)
        && Setting.DELTA_LOG.in(session)
        && Settings.of(session).allowsAllTables();
  }

  /** Returns empty if the state is too large. */
  private Optional<List<InternalRow>> fetch(LogicalRDD leaf) {
    // A task costs more than a small partition does, and one that finds too much stops early.
    JavaRDD<InternalRow> state =
        leaf.rdd().toJavaRDD().coalesce(session.sparkContext().defaultParallelism());
    int share = Math.max(MIN_SHARE_BYTES, MAX_BYTES / Math.max(1, state.getNumPartitions()));
    List<Part> parts = SparkJobs.ofEachPartition(state, rows -> Part.of(rows, share));
    if (!parts.stream().allMatch(Part::isWhole)) {
      return Optional.empty();
    }
    List<InternalRow> rows = parts.stream().flatMap(part -> part.rows().stream()).toList();
    FETCHED.put(leaf.rdd(), new SoftReference<>(rows));
    return Optional.of(rows);
  }

  /** The rows of one task, or none if they take over a limit. */
  record Part(List<InternalRow> rows, boolean isWhole) implements Serializable {
    static Part of(Iterator<InternalRow> input, int limit) {
      List<InternalRow> rows = new ArrayList<>();
      for (long bytes = 0; input.hasNext(); ) {
        InternalRow row = input.next();
        bytes +=
            row instanceof UnsafeRow binary ? binary.getSizeInBytes() : SizeEstimator.estimate(row);
        if (bytes > limit) {
          return new Part(List.of(), false);
        }
        rows.add(row);
      }
      return new Part(rows, true);
    }
  }
}
