package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.fallback.LeftToSpark;
import io.serac.spark.internal.iceberg.scan.RewrittenFiles;
import io.serac.spark.internal.iceberg.write.IcebergWrite;
import io.serac.spark.internal.plan.merge.SplitMerge;
import io.serac.spark.internal.plan.operator.LogicalOperator;
import io.serac.spark.internal.plan.shuffle.Arrangement;
import io.serac.spark.internal.plan.shuffle.BatchShuffle;
import io.serac.spark.internal.plan.shuffle.Companion;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.Union;

/**
 * Rewrites the query of a write that makes only data files, so that its rows stay in batches. That
 * is an append, an overwrite, a compaction or a copy-on-write command.
 */
final class DataQuery {
  private final IcebergWrite write;
  private final SparkSession session;
  private final LeftToSpark leftToSpark;

  DataQuery(IcebergWrite write, SparkSession session, LeftToSpark leftToSpark) {
    this.write = write;
    this.session = session;
    this.leftToSpark = leftToSpark;
  }

  /** The query of any such write but a copy-on-write command. */
  LogicalPlan ofLoad(LogicalPlan query) {
    return inBatches(query, this::feedAll);
  }

  LogicalPlan ofCopyOnWrite(LogicalPlan query) {
    if (!Setting.FILE_REWRITE.in(session)) {
      leftToSpark.note(Setting.FILE_REWRITE.key() + " is false");
      return ofLoad(query);
    }
    Optional<Arrangement> arrangement = Arrangement.of(query);
    LogicalPlan rows = arrangement.map(Arrangement::rows).orElse(query);
    if (ScanChain.endOf(rows) instanceof MergeRows merge) {
      return attempt(() -> split(merge))
          .map(split -> ofMerge(query, merge, split))
          .orElseGet(() -> ofLoad(query));
    }
    return ofLoad(
        arrangement
            .flatMap(stock -> attempt(() -> FileRewrite.withoutShuffle(stock, rows, write)))
            .orElse(query));
  }

  private SplitMerge split(MergeRows merge) {
    SplitMerge split = SplitMerge.of(merge, session);
    // Only Serac's wrapper makes both queries read the same files.
    Settings.requireSwitch(session, Setting.READ);
    RewrittenFiles.requireChoosingOnce(ScanChain.icebergScanOf(split.copied()));
    return split;
  }

  /** The copied rows go from file to file if they can, and otherwise into the same shuffle. */
  private LogicalPlan ofMerge(LogicalPlan query, MergeRows merge, SplitMerge split) {
    UnaryOperator<LogicalPlan> merged = plan -> Plans.replace(plan, merge, split.merged());
    UnaryOperator<LogicalPlan> copied = plan -> Plans.replace(plan, merge, split.copied());
    Optional<Arrangement> arrangement = Arrangement.of(query);
    Optional<LogicalPlan> direct =
        attempt(
            () -> {
              if (arrangement.isPresent()) {
                Arrangement stock = arrangement.get();
                return FileRewrite.withoutShuffle(stock, copied.apply(stock.rows()), write);
              }
              write.requireFewFilesFrom(ScanChain.icebergScanOf(split.copied()));
              return copied.apply(query);
            });
    return direct.isPresent()
        ? union(ofLoad(merged.apply(query)), ofLoad(direct.get()))
        : inBatches(query, rows -> union(merged.apply(rows), feedAll(copied.apply(rows))));
  }

  private LogicalPlan union(LogicalPlan merged, LogicalPlan copied) {
    LogicalPlan counted = new LogicalOperator(new CountRows(write.countCopiedRows()), copied);
    return new Union(Scala.list(List.of(merged, counted)), false, false);
  }

  /** {@code feed} rewrites the query below a shuffle or a sort that has become native. */
  private LogicalPlan inBatches(LogicalPlan query, UnaryOperator<LogicalPlan> feed) {
    Optional<Arrangement> arrangement = Arrangement.of(query);
    if (arrangement.isEmpty() && !Setting.BATCH_WRITE.in(session)) {
      leftToSpark.note(Setting.BATCH_WRITE.key() + " is false");
      return query;
    } else if (arrangement.isEmpty()) {
      return WrittenColumns.of(query, write)
          .map(written -> FeedBatches.ifPossible(query, written, session))
          .orElse(query);
    }
    BatchShuffle shuffle = new BatchShuffle(arrangement.get(), Companion.NONE, session);
    try {
      return shuffle.plan(WrittenColumns.require(query, write), feed);
    } catch (UnsupportedException refusal) {
      leftToSpark.add(refusal);
      return query;
    }
  }

  private LogicalPlan feedAll(LogicalPlan query) {
    return FeedBatches.ofAllColumns(query, session);
  }

  /** Tries a shortcut, without which the rows still go through the batch shuffle. */
  private <T> Optional<T> attempt(Supplier<T> step) {
    try {
      return Optional.of(step.get());
    } catch (UnsupportedException refusal) {
      leftToSpark.note(refusal.reason());
      return Optional.empty();
    }
  }
}
