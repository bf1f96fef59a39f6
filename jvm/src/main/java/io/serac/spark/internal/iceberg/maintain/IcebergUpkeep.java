package io.serac.spark.internal.iceberg.maintain;

import io.serac.spark.internal.bridge.NativeLibrary;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.iceberg.IcebergTables;
import io.serac.spark.internal.iceberg.ListedFiles;
import io.serac.spark.internal.iceberg.convert.Conversion;
import io.serac.spark.internal.iceberg.convert.ConversionCall;
import io.serac.spark.internal.maintain.MaintenanceStep;
import io.serac.spark.internal.maintain.Request;
import io.serac.spark.internal.maintain.Thresholds;
import io.serac.spark.internal.maintain.Upkeep;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.spark.CommitMetadata;
import org.apache.iceberg.spark.SparkUtil;
import org.apache.iceberg.spark.actions.SparkActions;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** The maintenance of the main branch of an Iceberg table. */
public final class IcebergUpkeep implements Upkeep {
  /** The key in a snapshot's summary that names the step which committed it. */
  private static final String STEP_KEY = "serac.maintain";

  /** A younger file may belong to a write that has yet to commit. Iceberg's default is the same. */
  private static final Duration MIN_ORPHAN_AGE = Duration.ofDays(3);

  private final SparkSession session;
  private final Request request;
  private final Table table;
  private final Expression filter;
  private final SparkActions actions;

  /** The latest listing, which the next step takes over unless there has been a commit. */
  private @Nullable Listing listed;

  private record Listing(long snapshotId, List<FileScanTask> files) {}

  public IcebergUpkeep(SparkSession session, Request request) {
    this.session = session;
    this.request = request;
    this.table = ConversionCall.load(session, request.table());
    this.filter = ConversionCall.filterOf(session, request.table(), request.where());
    this.actions = SparkActions.get(session);
    NativeLibrary.require();
  }

  @Override
  public List<Planner> planners() {
    List<Planner> planners =
        new ArrayList<>(
            List.of(
                unused -> convert(),
                this::compact,
                unused -> removeDanglingDeletes(),
                unused -> rewriteManifests()));
    Duration retention = request.retention();
    if (retention != null && !mayDeleteFiles()) {
      planners.add(
          unused -> MaintenanceStep.refused("expire snapshots", "the table's gc.enabled is false"));
    } else if (retention != null) {
      planners.add(unused -> expireSnapshots(retention));
      planners.add(unused -> removeOrphans(Collections.max(List.of(retention, MIN_ORPHAN_AGE))));
    }
    return planners;
  }

  private boolean mayDeleteFiles() {
    return PropertyUtil.propertyAsBoolean(
        table.properties(), TableProperties.GC_ENABLED, TableProperties.GC_ENABLED_DEFAULT);
  }

  private boolean isLeftToStock() {
    try {
      IcebergTables.require(table, Settings.of(session));
      return false;
    } catch (UnsupportedException refusal) {
      return true;
    }
  }

  /** Where a conversion is not possible, compaction removes the equality deletes that cost much. */
  private Optional<MaintenanceStep> convert() {
    List<FileScanTask> affected =
        files().stream()
            .filter(task -> task.deletes().stream().anyMatch(IcebergUpkeep::isEquality))
            .toList();
    List<DeleteFile> deletes = affected.stream().flatMap(task -> task.deletes().stream()).toList();
    boolean isPossible =
        TableUtil.formatVersion(table) >= 3
            && !isLeftToStock()
            && Stream.<ContentFile<?>>concat(
                    affected.stream().map(FileScanTask::file), deletes.stream())
                .allMatch(file -> ListedFiles.whyNotNative(file).isEmpty());
    if (affected.isEmpty() || !isPossible) {
      return Optional.empty();
    }
    long count =
        deletes.stream()
            .filter(IcebergUpkeep::isEquality)
            .map(DeleteFile::location)
            .distinct()
            .count();
    String name = "convert equality deletes";
    Conversion conversion = new Conversion(session, table, SnapshotRef.MAIN_BRANCH, filter, false);
    Map<String, String> summary = new HashMap<>(CommitMetadata.commitProperties());
    summary.putAll(marks(name));
    return MaintenanceStep.ofMetadata(
        name,
        "%d equality delete files apply to %d data files".formatted(count, affected.size()),
        () ->
            CommitMetadata.withCommitProperties(summary, conversion::run, RuntimeException.class));
  }

  private Optional<MaintenanceStep> compact(long bytesLeft) {
    return new IcebergCompaction(table, files(), bytesLeft)
        .toStep(
            locations -> {
              var action = actions.rewriteDataFiles(IcebergViews.ofFiles(table, locations));
              marks("compact").forEach(action::snapshotProperty);
              (table.sortOrder().isSorted() ? action.sort() : action.binPack())
                  .option("rewrite-all", "true")
                  .execute();
            });
  }

  /**
   * Iceberg's own action passes over unpartitioned tables, and over equality deletes that it could
   * rule out by statistics.
   */
  private Optional<MaintenanceStep> removeDanglingDeletes() {
    table.refresh();
    Snapshot head = table.currentSnapshot();
    if (head == null) {
      return Optional.empty();
    }
    Map<String, DeleteFile> dangling = new HashMap<>();
    for (ManifestFile manifest : head.deleteManifests(table.io())) {
      listOf(ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs()))
          .forEach(deletes -> dangling.put(ListedFiles.placeOf(deletes), deletes));
    }
    if (!dangling.isEmpty()) {
      listOf(table.newScan().useSnapshot(head.snapshotId()).planFiles())
          .forEach(
              task -> task.deletes().stream().map(ListedFiles::placeOf).forEach(dangling::remove));
    }
    String name = "remove dangling deletes";
    return dangling.isEmpty()
        ? Optional.empty()
        : MaintenanceStep.ofMetadata(
            name,
            dangling.size() + " delete files apply to no data file",
            () -> {
              RewriteFiles rewrite =
                  IcebergViews.descendingFrom(table, head.snapshotId()).newRewrite();
              dangling.values().forEach(rewrite::deleteFile);
              marks(name).forEach(rewrite::set);
              rewrite.commit();
            });
  }

  private Optional<MaintenanceStep> rewriteManifests() {
    long target =
        PropertyUtil.propertyAsLong(
            table.properties(),
            TableProperties.MANIFEST_TARGET_SIZE_BYTES,
            TableProperties.MANIFEST_TARGET_SIZE_BYTES_DEFAULT);
    List<ManifestFile> small =
        manifests().stream()
            // The next commit drops a manifest that lists only removed files.
            .filter(manifest -> manifest.hasAddedFiles() || manifest.hasExistingFiles())
            .filter(manifest -> manifest.length() < target / Thresholds.SMALL_DIVISOR)
            .collect(
                Collectors.groupingBy(
                    manifest -> List.of(manifest.partitionSpecId(), manifest.content())))
            .values()
            .stream()
            .filter(group -> group.size() >= Thresholds.MANY_FILES)
            .flatMap(List::stream)
            .toList();
    String name = "rewrite manifests";
    return small.isEmpty()
        ? Optional.empty()
        : MaintenanceStep.ofMetadata(
            name,
            small.size() + " small manifests",
            () ->
                small.stream()
                    .collect(
                        Collectors.groupingBy(ManifestFile::partitionSpecId, Collectors.toSet()))
                    .forEach(
                        (spec, group) -> {
                          var action =
                              actions
                                  .rewriteManifests(table)
                                  .specId(spec)
                                  .rewriteIf(group::contains);
                          marks(name).forEach(action::snapshotProperty);
                          action.execute();
                        }));
  }

  private Optional<MaintenanceStep> expireSnapshots(Duration retention) {
    long cutoff = Instant.now().minus(retention).toEpochMilli();
    int expired = table.expireSnapshots().expireOlderThan(cutoff).apply().size();
    return expired == 0
        ? Optional.empty()
        : MaintenanceStep.ofMetadata(
            "expire snapshots",
            expired + " snapshots are older than the retention",
            () -> actions.expireSnapshots(table).expireOlderThan(cutoff).execute());
  }

  private Optional<MaintenanceStep> removeOrphans(Duration age) {
    long cutoff = Instant.now().minus(age).toEpochMilli();
    Queue<String> orphans = new ConcurrentLinkedQueue<>();
    actions.deleteOrphanFiles(table).olderThan(cutoff).deleteWith(orphans::add).execute();
    return orphans.isEmpty()
        ? Optional.empty()
        : MaintenanceStep.ofMetadata(
            "remove orphan files",
            "%d files that are over %d days old belong to no snapshot"
                .formatted(orphans.size(), age.toDays()),
            () -> CatalogUtil.deleteFiles(table.io(), orphans, "orphan", true));
  }

  @Override
  public Map<String, Long> figures() {
    List<ManifestFile> manifests = manifests();
    Snapshot head = table.currentSnapshot();
    Map<String, String> totals = head == null || head.summary() == null ? Map.of() : head.summary();
    ToLongFunction<String> total = key -> PropertyUtil.propertyAsLong(totals, key, 0);
    Map<String, Long> figures = new LinkedHashMap<>();
    figures.put("data_files", total.applyAsLong(SnapshotSummary.TOTAL_DATA_FILES_PROP));
    figures.put("delete_files", total.applyAsLong(SnapshotSummary.TOTAL_DELETE_FILES_PROP));
    figures.put("deleted_rows", total.applyAsLong(SnapshotSummary.TOTAL_POS_DELETES_PROP));
    figures.put("deleted_keys", total.applyAsLong(SnapshotSummary.TOTAL_EQ_DELETES_PROP));
    figures.put("manifests", (long) manifests.size());
    figures.put("snapshots", StreamSupport.stream(table.snapshots().spliterator(), false).count());
    return figures;
  }

  @Override
  public boolean isConflict(Throwable error) {
    return error instanceof ValidationException || error instanceof CommitFailedException;
  }

  /** The data files that the request covers now. */
  private List<FileScanTask> files() {
    table.refresh();
    Snapshot head = table.currentSnapshot();
    if (head == null) {
      return List.of();
    } else if (listed == null || listed.snapshotId != head.snapshotId()) {
      TableScan scan =
          table.newScan().filter(filter).caseSensitive(SparkUtil.caseSensitive(session));
      listed = new Listing(head.snapshotId(), listOf(scan.ignoreResiduals().planFiles()));
    }
    return listed.files;
  }

  private List<ManifestFile> manifests() {
    table.refresh();
    Snapshot head = table.currentSnapshot();
    return head == null ? List.of() : head.allManifests(table.io());
  }

  private static Map<String, String> marks(String step) {
    return Map.of(IcebergTables.VERSION_KEY, NativeLibrary.version(), STEP_KEY, step);
  }

  private static boolean isEquality(DeleteFile file) {
    return file.content() == FileContent.EQUALITY_DELETES;
  }

  private static <T> List<T> listOf(CloseableIterable<T> items) {
    try (items) {
      return StreamSupport.stream(items.spliterator(), false).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
