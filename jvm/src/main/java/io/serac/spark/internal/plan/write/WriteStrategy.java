package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.catalyst.Forwarding;
import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.fallback.ExecutorCheck;
import io.serac.spark.internal.fallback.LeftToSpark;
import io.serac.spark.internal.fallback.PlanFallback;
import io.serac.spark.internal.fallback.Report;
import io.serac.spark.internal.fallback.Reported;
import io.serac.spark.internal.iceberg.write.IcebergWrite;
import io.serac.spark.internal.metrics.WriteMetrics;
import io.serac.spark.internal.plan.merge.MergePrefilter;
import io.serac.spark.internal.plan.shuffle.Arrangement;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceData;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DeltaWrite;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.streaming.sources.MicroBatchWrite;
import org.jspecify.annotations.Nullable;
import scala.Some;

/**
 * Swaps an Iceberg write for one whose tasks write natively.
 *
 * <p>Spark's own write node stays. It runs the job and calls Iceberg's commit or abort, so
 * isolation, branches, cache refresh and streaming progress work as they do without Serac.
 */
public final class WriteStrategy extends SparkStrategy {

  private static final String NATIVE = "[Serac] ";

  private final SparkSession session;

  public WriteStrategy(SparkSession session) {
    this.session = session;
  }

  @Override
  public scala.collection.immutable.List<SparkPlan> apply(LogicalPlan plan) {
    Optional<LogicalPlan> rewritten =
        icebergWriteOf(plan)
            .filter(stock -> Settings.isEnabled(session, Setting.WRITE))
            .map(stock -> rewrite(plan, stock));
    return Scala.list(rewritten.map(this::planLater).stream().toList());
  }

  /** Finds the node's Iceberg write: a {@link Write}, or a {@link MicroBatchWrite} for a stream. */
  private static Optional<Object> icebergWriteOf(LogicalPlan plan) {
    return Plans.membersOfType(plan, Object.class)
        .filter(
            member ->
                member instanceof MicroBatchWrite batch
                    ? Plans.isFromIceberg(batch.writeSupport())
                    : member instanceof Write && Plans.isFromIceberg(member))
        .findFirst();
  }

  private LogicalPlan rewrite(LogicalPlan plan, Object stock) {
    Settings settings = Settings.of(session);
    Supplier<String> work = () -> "the write " + stock;
    LeftToSpark leftToSpark = new LeftToSpark(settings, work);
    return PlanFallback.attempt(
        settings,
        work,
        () ->
            IcebergWrite.of(stock, session, settings, leftToSpark, targetNames(plan))
                .map(write -> accelerate(plan, stock, write, leftToSpark))
                .orElseGet(
                    () -> {
                      PlanFallback.log(work.get(), leftToSpark.reasons());
                      return leaveToStock(plan, stock, leftToSpark.reasons());
                    }),
        reason -> leaveToStock(plan, stock, reason));
  }

  private static String[] targetNames(LogicalPlan plan) {
    Object target = plan instanceof V2WriteCommand command ? command.table() : plan;
    return Plans.qualifiedName(target).stream()
        .map(parts -> String.join(".", parts))
        .toArray(String[]::new);
  }

  private static LogicalPlan leaveToStock(LogicalPlan plan, Object stock, String reason) {
    List<Report.Entry> entries = List.of(entryOf(plan, reason));
    return withWrite(
        plan, stock, labelled(stock, PlanFallback.label(reason) + " ", entries, Map.of()));
  }

  /**
   * The report's entry for a write. A table that is being created does not know its catalog yet.
   */
  public static Report.Entry entryOf(LogicalPlan plan, @Nullable String reason) {
    String table =
        Plans.membersOfType(plan, DataSourceV2Relation.class)
            .findFirst()
            .map(
                target ->
                    Plans.qualifiedName(target)
                        .filter(parts -> target.table() instanceof StagedTable)
                        .map(parts -> String.join(".", parts))
                        .orElse(target.table().name()))
            .orElse("an Iceberg table");
    String operation = plan instanceof RowLevelWrite ? "change rows" : "write data files";
    Report.Entry entry = new Report.Entry(table, operation, reason);
    return plan instanceof V2WriteCommand ? entry : entry.inStream();
  }

  private static List<Report.Entry> entriesOf(LogicalPlan plan, LeftToSpark leftToSpark) {
    Report.Entry write = entryOf(plan, null);
    return Stream.concat(Stream.of(write), leftToSpark.reportEntries(write.table()).stream())
        .toList();
  }

  private LogicalPlan accelerate(
      LogicalPlan plan, Object stock, IcebergWrite write, LeftToSpark leftToSpark) {
    if (!(stock instanceof Write batchSource)) {
      if (Arrangement.of(plan.children().head()).isPresent()) {
        leftToSpark.note("Spark shuffles and sorts a stream's rows, which it counts");
      }
      String label = NATIVE + leftToSpark.labels();
      return withMetrics(
          withWrite(
              plan,
              stock,
              labelled(
                  write.wrap((BatchWrite) stock), label, entriesOf(plan, leftToSpark), Map.of())));
    }
    CustomMetric[] metrics =
        Stream.concat(Arrays.stream(batchSource.supportedCustomMetrics()), WriteMetrics.declared())
            .toArray(CustomMetric[]::new);
    Map<String, Forwarding.Replacement> replacements =
        Map.of(
            "toBatch", (arguments, original) -> write.wrap(batchSource.toBatch()),
            "supportedCustomMetrics", (arguments, original) -> metrics);
    LogicalPlan rewritten =
        plan.mapChildren(query -> rewriteQuery(query, plan, write, leftToSpark));
    return withWrite(
        rewritten,
        stock,
        labelled(stock, NATIVE + leftToSpark.labels(), entriesOf(plan, leftToSpark), replacements));
  }

  /** The node that writes a micro-batch lists the sink's metrics itself. */
  @SuppressWarnings("deprecation") // Spark still plans every stream with this node
  private static LogicalPlan withMetrics(LogicalPlan plan) {
    var batch = (org.apache.spark.sql.execution.datasources.v2.WriteToDataSourceV2) plan;
    Stream<CustomMetric> metrics =
        Stream.concat(Scala.toJava(batch.customMetrics()).stream(), WriteMetrics.declared());
    return Scala.copy(batch, "customMetrics", Scala.list(metrics.toList()));
  }

  /** Changes the query of {@code command} so that fewer rows are built and shuffled. */
  private LogicalPlan rewriteQuery(
      LogicalPlan query, LogicalPlan command, IcebergWrite write, LeftToSpark leftToSpark) {
    if (command instanceof ReplaceData) {
      return new DataQuery(write, session, leftToSpark).ofCopyOnWrite(query);
    } else if (!(command instanceof RowLevelWrite)) {
      return new DataQuery(write, session, leftToSpark).ofLoad(query);
    }
    try {
      if (write.onlyDeletes()) {
        ExecutorCheck.require(session);
        return CollectPositions.replacing(query, write, session);
      }
      return BatchUpdate.isUpdate(query)
          ? BatchUpdate.of(query, write, session)
          : withPrefilter(query);
    } catch (UnsupportedException refusal) {
      leftToSpark.add(refusal);
      return query;
    }
  }

  private LogicalPlan withPrefilter(LogicalPlan query) {
    if (query instanceof MergeRows merge) {
      return MergePrefilter.addTo(merge, session);
    }
    return query.children().size() == 1 ? query.mapChildren(this::withPrefilter) : query;
  }

  private static Object labelled(
      Object write,
      String label,
      List<Report.Entry> entries,
      Map<String, Forwarding.Replacement> replacements) {
    Map<String, Forwarding.Replacement> all = new HashMap<>(replacements);
    all.put("toString", (arguments, original) -> label + original.call());
    all.put("reportEntries", (arguments, original) -> entries);
    Class<?> type =
        write instanceof DeltaWrite
            ? DeltaWrite.class
            : write instanceof Write ? Write.class : BatchWrite.class;
    return Forwarding.of(type, List.of(type, Reported.class), write, all);
  }

  private static LogicalPlan withWrite(LogicalPlan plan, Object stock, Object replacement) {
    return Plans.mapMembers(
        plan,
        member -> {
          if (member instanceof Some<?> some && stock.equals(some.get())) {
            return new Some<>(replacement);
          }
          return stock.equals(member) ? replacement : member;
        });
  }
}
