package io.serac.spark.internal.iceberg.changes;

import io.serac.spark.internal.catalyst.OwnIcebergScan;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.expression.Hints;
import io.serac.spark.internal.iceberg.IcebergTables;
import io.serac.spark.internal.iceberg.scan.IcebergReaderFactory;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.iceberg.ScanTaskGroup;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.SparkReadConf;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.source.SerializableTableWithSize;
import org.apache.iceberg.util.TableScanUtil;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.types.StructType;

/**
 * A read of some commits' changes. By itself it reads with Iceberg's row reader. The planner wraps
 * it in a native scan, as it does Iceberg's own scans.
 */
public final class ChangeScan implements OwnIcebergScan, Batch, SupportsReportStatistics {
  private final Feed feed;
  private final Schema projection;
  private final FeedFilter filter;

  /** Spark builds a scan to start a stream too, so the commits are looked up only when needed. */
  private final Supplier<List<Commit>> commits;

  private final Supplier<List<ScanTaskGroup<ChangeTask>>> groups = memoize(this::plan);

  /** Such a scan stands for the stream in its logical plan, and covers no commits itself. */
  private boolean isStream;

  ChangeScan(
      Feed feed, Supplier<List<Commit>> commits, Schema projection, List<Predicate> predicates) {
    this.feed = feed;
    this.commits = memoize(commits);
    this.projection = projection;
    this.filter = FeedFilter.of(predicates, feed.columns(), feed.conf().caseSensitive());
  }

  /**
   * Returns a factory of native readers, which may drop the rows that fail {@code conditions}.
   *
   * @throws UnsupportedException if Iceberg's reader must read the scan
   */
  public PartitionReaderFactory nativeReaders(
      List<? extends Attribute> output, List<Expression> conditions, Settings settings) {
    IcebergTables.require(feed.table(), settings);
    return IcebergReaderFactory.of(
        feed.table(), projection, Hints.of(conditions, output), settings, new ChangeSplit.Opener());
  }

  private List<ScanTaskGroup<ChangeTask>> plan() {
    List<ChangeTask> tasks = ChangePlanner.plan(feed.table(), commits.get(), filter);
    if (feed.options().containsKey(ChangeTable.KEYED_BY_ROW_ID)) {
      tasks.forEach(ChangeScan::requireRowIds);
    }
    SparkReadConf conf = feed.conf();
    long splitSize = conf.splitSize();
    if (conf.splitSizeOption() == null && conf.adaptiveSplitSizeEnabled()) {
      long bytes = tasks.stream().mapToLong(ChangeTask::sizeBytes).sum();
      splitSize =
          TableScanUtil.adjustSplitSize(
              bytes, feed.session().sparkContext().defaultParallelism(), splitSize);
    }
    return TableScanUtil.planTaskGroups(
        tasks, splitSize, conf.splitLookback(), conf.splitOpenFileCost());
  }

  private static void requireRowIds(ChangeTask task) {
    if (task.split().file().firstRowId() == null) {
      throw new IllegalArgumentException(
          "Snapshot %1$s changed rows that had no _row_id yet, so it cannot identify them. Set start-snapshot-id to %1$s or later"
              .formatted(task.change().snapshotId()));
    }
  }

  @Override
  public StructType readSchema() {
    return SparkSchemaUtil.convert(projection);
  }

  @Override
  public Statistics estimateStatistics() {
    if (isStream) {
      return new Estimate(OptionalLong.empty(), OptionalLong.empty());
    }
    long rows = groups.get().stream().mapToLong(ScanTaskGroup::estimatedRowsCount).sum();
    return new Estimate(
        OptionalLong.of(SparkSchemaUtil.estimateSize(readSchema(), rows)), OptionalLong.of(rows));
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public MicroBatchStream toMicroBatchStream(String checkpoint) {
    isStream = true;
    return new ChangeStream(feed);
  }

  @Override
  public InputPartition[] planInputPartitions() {
    Broadcast<Table> table =
        JavaSparkContext.fromSparkContext(feed.session().sparkContext())
            .broadcast(SerializableTableWithSize.copyOf(feed.table()));
    String columns = SchemaParser.toJson(projection);
    return groups.get().stream()
        .map(group -> new ChangePartition(table, columns, List.copyOf(group.tasks())))
        .toArray(InputPartition[]::new);
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new ChangeRows.Factory();
  }

  public String tableName() {
    return feed.table().name();
  }

  @Override
  public String description() {
    return "IcebergChangeFeed(table=%s, filters=%s)"
        .formatted(
            tableName(), Spark3Util.describe(Expressions.and(filter.ofRows(), filter.ofChanges())));
  }

  /** Spark reuses an exchange if the scans below it are equal. */
  @Override
  public boolean equals(Object other) {
    return this == other
        || (other instanceof ChangeScan that
            && !isStream
            && !that.isStream
            && feed.table().name().equals(that.feed.table().name())
            && projection.sameSchema(that.projection)
            && filter.toString().equals(that.filter.toString())
            && commits.get().equals(that.commits.get()));
  }

  @Override
  public int hashCode() {
    return feed.table().name().hashCode();
  }

  private static <T> Supplier<T> memoize(Supplier<T> compute) {
    AtomicReference<T> known = new AtomicReference<>();
    return () -> known.updateAndGet(value -> value == null ? compute.get() : value);
  }

  private record Estimate(OptionalLong sizeInBytes, OptionalLong numRows) implements Statistics {}
}
