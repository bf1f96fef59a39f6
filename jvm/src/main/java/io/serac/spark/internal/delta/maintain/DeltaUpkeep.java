package io.serac.spark.internal.delta.maintain;

import io.delta.exceptions.DeltaConcurrentModificationException;
import io.serac.spark.internal.bridge.NativeLibrary;
import io.serac.spark.internal.maintain.MaintenanceStep;
import io.serac.spark.internal.maintain.Request;
import io.serac.spark.internal.maintain.Thresholds;
import io.serac.spark.internal.maintain.Upkeep;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.catalog.DeltaTableV2;
import org.apache.spark.sql.delta.sources.DeltaSQLConf;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** The maintenance of a Delta table, which Delta's own SQL commands carry out. */
public final class DeltaUpkeep implements Upkeep {
  private static final String SETTINGS = "spark.databricks.delta.";
  private static final String OWN_RETENTION = "delta.deletedFileRetentionDuration";
  private static final String USER_METADATA = SETTINGS + "commitInfo.userMetadata";

  /** Spark's analyzer recurses once for each partition in a command's condition. */
  private static final int PARTITIONS_PER_COMMAND = 100;

  private final SparkSession session;
  private final Request request;
  private final DeltaTableV2 table;
  private final long smallSize;

  /** Each summing of the log is a Spark job, so its result is kept until there is a commit. */
  private final Map<Scope, List<DeltaPartition>> summed = new HashMap<>();

  private record Scope(long version, @Nullable String where) {}

  /** This changes the settings of {@code session}, which must therefore be a copy of the user's. */
  public DeltaUpkeep(SparkSession session, Request request) {
    this.session = session;
    this.request = request;
    this.table = load(session, request.table());
    long target =
        (Long) session.sessionState().conf().getConf(DeltaSQLConf.DELTA_OPTIMIZE_MAX_FILE_SIZE());
    this.smallSize = target / Thresholds.SMALL_DIVISOR;
    session.conf().set(SETTINGS + "optimize.minFileSize", smallSize);
    // Files with many deleted rows are left to the next step, which counts their bytes.
    session.conf().set(SETTINGS + "optimize.maxDeletedRowsRatio", "1");
    // Delta 4 would otherwise vacuum with the table's retention, whichever the command gives.
    session.conf().set(SETTINGS + "vacuum.retentionWindowIgnore.enabled", false);
    requireSafeRetention();
    if (!session.conf().contains(USER_METADATA)) {
      NativeLibrary.require();
      session.conf().set(USER_METADATA, "serac.maintain " + NativeLibrary.version());
    }
  }

  /** VACUUM makes this check too, but only after the other steps have committed. */
  private void requireSafeRetention() {
    Duration retention = request.retention();
    if (retention != null
        && retention.compareTo(ownRetention()) < 0
        && (Boolean)
            session
                .sessionState()
                .conf()
                .getConf(DeltaSQLConf.DELTA_VACUUM_RETENTION_CHECK_ENABLED())) {
      throw new IllegalArgumentException(
          "The retention is shorter than the %s of %s".formatted(OWN_RETENTION, request.table()));
    }
  }

  private Duration ownRetention() {
    return Duration.ofMillis(DeltaLog.tombstoneRetentionMillis(snapshot().metadata()));
  }

  /** The name is resolved as the target of a Delta command, which may be a path. */
  private static DeltaTableV2 load(SparkSession session, String name) {
    try {
      LogicalPlan command = session.sessionState().sqlParser().parsePlan("OPTIMIZE " + name);
      LogicalPlan target = session.sessionState().analyzer().execute(command).children().head();
      return (DeltaTableV2) ((ResolvedTable) target).table();
    } catch (AnalysisException | ClassCastException e) {
      throw new IllegalArgumentException(
          "Cannot load " + name + " as a Delta table: " + e.getMessage(), e);
    }
  }

  @Override
  public List<Planner> planners() {
    List<Planner> planners = new ArrayList<>(List.of(this::compact, this::purge));
    Duration retention = request.retention();
    if (retention != null) {
      planners.add(unused -> vacuum(retention));
    }
    return planners;
  }

  /** On a clustered table Delta chooses the files itself, and may take them all. */
  private Optional<MaintenanceStep> compact(long bytesLeft) {
    Snapshot snapshot = snapshot();
    boolean isClustered = snapshot.protocol().writerFeatureNames().contains("clustering");
    List<DeltaPartition> needed = needing(snapshot, DeltaPartition::hasManySmallFiles);
    return rewrite(
        "compact",
        Thresholds.reasonToRewrite(sum(needed, DeltaPartition::smallFiles), 0),
        "OPTIMIZE %s %s",
        needed,
        isClustered ? DeltaPartition::bytes : DeltaPartition::smallBytes,
        bytesLeft);
  }

  /** {@code OPTIMIZE} would pass over a file that has no other to be joined with. */
  private Optional<MaintenanceStep> purge(long bytesLeft) {
    List<DeltaPartition> needed = needing(snapshot(), DeltaPartition::hasManyDeletedRows);
    return rewrite(
        "purge deleted rows",
        Thresholds.reasonToRewrite(0, sum(needed, DeltaPartition::markedFiles)),
        "REORG TABLE %s %s APPLY (PURGE)",
        needed,
        DeltaPartition::markedBytes,
        bytesLeft);
  }

  private Optional<MaintenanceStep> rewrite(
      String name,
      String reason,
      String command,
      List<DeltaPartition> needed,
      ToLongFunction<DeltaPartition> cost,
      long maxBytes) {
    List<String> conditions = new ArrayList<>();
    long bytes = 0;
    for (DeltaPartition partition : needed) {
      if (cost.applyAsLong(partition) <= maxBytes - bytes) {
        conditions.add(partition.condition());
        bytes += cost.applyAsLong(partition);
      }
    }
    return MaintenanceStep.ofRewrite(
        name, reason, bytes, sum(needed, cost) - bytes, () -> run(command, conditions));
  }

  private void run(String command, List<String> conditions) {
    for (int from = 0; from < conditions.size(); from += PARTITIONS_PER_COMMAND) {
      String any =
          String.join(
              " OR ",
              conditions.subList(from, Math.min(conditions.size(), from + PARTITIONS_PER_COMMAND)));
      session.sql(command.formatted(request.table(), any.isEmpty() ? "" : "WHERE " + any));
    }
  }

  /**
   * Delta forgets when a file was removed once the table's own retention has passed, and then goes
   * by the file's age. With a longer retention it could thus delete a file of a version within
   * that.
   */
  private Optional<MaintenanceStep> vacuum(Duration retention) {
    long hours = retention.plusHours(1).minusNanos(1).toHours();
    String command = "VACUUM %s RETAIN %d HOURS".formatted(request.table(), hours);
    long unused = session.sql(command + " DRY RUN").count();
    if (unused == 0) {
      return Optional.empty();
    } else if (retention.compareTo(ownRetention()) > 0) {
      return MaintenanceStep.refused(
          "vacuum",
          "Delta cannot tell which files a version still needs for longer than the table's "
              + OWN_RETENTION);
    }
    return MaintenanceStep.ofMetadata(
        "vacuum",
        unused + " files or folders belong to no version within the retention",
        () -> session.sql(command));
  }

  @Override
  public Map<String, Long> figures() {
    List<DeltaPartition> all = partitionsOf(snapshot(), null);
    Map<String, Long> figures = new LinkedHashMap<>();
    figures.put("data_files", sum(all, DeltaPartition::files));
    figures.put("delete_files", sum(all, DeltaPartition::markedFiles));
    figures.put("deleted_rows", sum(all, DeltaPartition::deletedRows));
    return figures;
  }

  @Override
  public boolean isConflict(Throwable error) {
    return error instanceof DeltaConcurrentModificationException;
  }

  private Snapshot snapshot() {
    return table.deltaLog().update(false, Option.empty(), table.catalogTable());
  }

  private List<DeltaPartition> partitionsOf(Snapshot snapshot, @Nullable String where) {
    summed.keySet().removeIf(scope -> scope.version != snapshot.version());
    return summed.computeIfAbsent(
        new Scope(snapshot.version(), where),
        unused -> DeltaPartition.listOf(snapshot, smallSize, where));
  }

  /** The partitions with the most files come first, since they gain the most. */
  private List<DeltaPartition> needing(Snapshot snapshot, Predicate<DeltaPartition> test) {
    return partitionsOf(snapshot, request.where()).stream()
        .filter(test)
        .sorted(Comparator.comparingLong(DeltaPartition::files).reversed())
        .toList();
  }

  private static long sum(List<DeltaPartition> partitions, ToLongFunction<DeltaPartition> figure) {
    return partitions.stream().mapToLong(figure).sum();
  }
}
