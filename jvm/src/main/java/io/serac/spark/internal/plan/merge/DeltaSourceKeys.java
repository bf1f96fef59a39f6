package io.serac.spark.internal.plan.merge;

import io.serac.spark.internal.catalyst.BloomFilters;
import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.catalyst.SparkLine;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FileSourceOptions;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;

/** Finds keys that include all those in the source of a Delta MERGE, without running the source. */
final class DeltaSourceKeys {
  /** Delta stores a source under this name if running it again could give other rows. */
  private static final String STORED_SOURCE = "mergeMaterializedSource";

  /** The keys of each stored source, which the joins of its MERGE share. */
  private static final Map<RDD<?>, Map<List<Expression>, SourceKeys>> KNOWN =
      Collections.synchronizedMap(new WeakHashMap<>());

  private DeltaSourceKeys() {}

  /** Returns empty if the keys are not simply those of a small input that cannot change. */
  static Optional<SourceKeys> of(LogicalPlan source, List<Expression> keys, SparkSession session) {
    if (source instanceof LogicalRDD stored) {
      return STORED_SOURCE.equals(stored.rdd().name())
          ? Optional.of(ofStored(stored, keys))
          : Optional.empty();
    } else if (isFixed(source)) {
      return ofFixed(source, keys, session);
    }
    // These nodes drop rows or add columns, so their input has at least their keys.
    boolean passesKeys =
        (source instanceof Project
                || source instanceof Filter
                || source instanceof Window
                || source.nodeName().equals("WindowGroupLimit"))
            && keys.stream().allMatch(key -> key.references().subsetOf(source.inputSet()));
    return passesKeys ? of(source.children().head(), keys, session) : Optional.empty();
  }

  private static SourceKeys ofStored(LogicalRDD source, List<Expression> keys) {
    return KNOWN
        .computeIfAbsent(source.rdd(), rdd -> new ConcurrentHashMap<>())
        .computeIfAbsent(
            Plans.bind(keys, Scala.toJava(source.output())),
            bound -> new SourceKeys(source.rdd().toJavaRDD(), bound));
  }

  private static Optional<SourceKeys> ofFixed(
      LogicalPlan source, List<Expression> keys, SparkSession session) {
    if (BloomFilters.estimatedRows(source.collectLeaves().head()) > SourceKeys.MAX_HASHED_ROWS) {
      return Optional.empty();
    }
    List<Attribute> columns = Scala.toJava(AttributeSet.apply(Scala.list(keys)).toSeq());
    LogicalPlan rows = new Project(Scala.list(columns), source);
    return Optional.of(
        new SourceKeys(
            SparkLine.planned(session, rows).execute().toJavaRDD(), Plans.bind(keys, columns)));
  }

  /** Whether {@code plan} gives the same rows each time that it runs. */
  private static boolean isFixed(LogicalPlan plan) {
    if (plan instanceof Project || plan instanceof Filter) {
      return plan.expressions().forall(Plans::isRepeatable) && isFixed(plan.children().head());
    }
    return plan instanceof LocalRelation
        || plan instanceof Range
        || (plan instanceof LogicalRelation table
            && table.relation() instanceof HadoopFsRelation files
            && files.fileFormat() instanceof ParquetFileFormat
            && files
                .location()
                .getClass()
                .getSimpleName()
                .matches("PreparedDeltaFileIndex|InMemoryFileIndex")
            && !new FileSourceOptions(files.options()).ignoreCorruptFiles()
            && !new FileSourceOptions(files.options()).ignoreMissingFiles());
  }
}
