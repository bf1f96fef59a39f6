package io.serac.spark.internal.iceberg.changes;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.BaseFileScanTask;
import org.apache.iceberg.ChangelogOperation;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.ResidualEvaluator;
import org.apache.iceberg.util.ManifestFileUtil;
import org.apache.iceberg.util.PartitionSet;

/**
 * Finds what each commit changed, by comparing its manifests with its parent's.
 *
 * <p>A removed file deletes the rows that were live in it, and an added file inserts those that are
 * live now. A file that stays deletes the rows that a new delete names and no earlier one did, of
 * whatever kind. The reverse holds if a commit drops a delete.
 */
final class ChangePlanner {
  private final Table table;
  private final Map<Integer, PartitionSpec> specs;
  private final Evaluator wanted;
  private final Manifests manifests;

  /** The JSON of each spec and of its schema, which all of its tasks share. */
  private final Map<Integer, List<String>> specTexts = new HashMap<>();

  private final List<ChangeTask> tasks = new ArrayList<>();

  private ChangePlanner(Table table, FeedFilter filter) {
    this.table = table;
    this.specs = table.specs();
    this.wanted = filter.changeEvaluator();
    this.manifests = new Manifests(table, filter.ofRows(), filter.isCaseSensitive());
  }

  static List<ChangeTask> plan(Table table, List<Commit> commits, FeedFilter filter) {
    ChangePlanner planner = new ChangePlanner(table, filter);
    for (Commit commit : commits) {
      planner.plan(commit);
    }
    return planner.tasks;
  }

  private void plan(Commit commit) {
    Change delete = new Change(ChangelogOperation.DELETE, commit);
    Change insert = new Change(ChangelogOperation.INSERT, commit);
    if (!delete.passes(wanted) && !insert.passes(wanted)) {
      return;
    }
    Snapshot snapshot = commit.snapshot();
    Snapshot parent = snapshot.parentId() == null ? null : table.snapshot(snapshot.parentId());
    if (parent == null && snapshot.parentId() != null) {
      planWithoutParent(snapshot, delete, insert);
      return;
    }
    List<ManifestFile> oldData = parent == null ? List.of() : parent.dataManifests(table.io());
    List<ManifestFile> oldDeletes = parent == null ? List.of() : parent.deleteManifests(table.io());
    List<ManifestFile> newDeletes = snapshot.deleteManifests(table.io());
    Difference<DeleteFile> deletes = changedFiles(oldDeletes, newDeletes, manifests::deleteFiles);

    // Statistics rule out the files that an equality delete cannot touch.
    Set<Integer> keys =
        deletes.all().stream()
            .filter(file -> file.content() == FileContent.EQUALITY_DELETES)
            .flatMap(file -> file.equalityFieldIds().stream())
            .collect(Collectors.toSet());
    Difference<DataFile> data =
        changedFiles(
            oldData,
            snapshot.dataManifests(table.io()),
            changed -> manifests.dataFiles(changed, keys));
    List<DataFile> touched =
        Difference.ofFiles(data.removed(), filesUnder(deletes, oldData, keys)).added();

    DeleteIndex before = deletesOver(concat(data.removed(), touched), oldDeletes);
    DeleteIndex after = deletesOver(concat(data.added(), touched), newDeletes);
    data.removed().forEach(file -> add(delete, file, before.of(file), List.of()));
    data.added().forEach(file -> add(insert, file, after.of(file), List.of()));
    for (DataFile file : touched) {
      List<DeleteFile> earlier = before.of(file);
      List<DeleteFile> later = after.of(file);
      Difference<DeleteFile> own = Difference.ofFiles(earlier, later);
      if (!own.added().isEmpty()) {
        add(delete, file, earlier, own.added());
      }
      if (!own.removed().isEmpty()) {
        add(insert, file, later, own.removed());
      }
    }
    manifests.keepThoseOf(snapshot);
  }

  /** {@link History} allows this only for a table with no delete files. */
  @SuppressWarnings("deprecation") // Iceberg 1.10 has no other way
  private void planWithoutParent(Snapshot snapshot, Change delete, Change insert) {
    snapshot.removedDataFiles(table.io()).forEach(file -> add(delete, file, List.of(), List.of()));
    snapshot.addedDataFiles(table.io()).forEach(file -> add(insert, file, List.of(), List.of()));
  }

  private static <F extends ContentFile<F>> Difference<F> changedFiles(
      List<ManifestFile> older,
      List<ManifestFile> newer,
      Function<List<ManifestFile>, List<F>> read) {
    Difference<ManifestFile> changed = Difference.ofManifests(older, newer);
    return Difference.ofFiles(read.apply(changed.removed()), read.apply(changed.added()));
  }

  /** The files of {@code data} to which any of {@code deletes} applies. */
  private List<DataFile> filesUnder(
      Difference<DeleteFile> deletes, List<ManifestFile> data, Set<Integer> keys) {
    List<DeleteFile> changed = deletes.all();
    if (changed.isEmpty()) {
      return List.of();
    }
    boolean isGlobal = changed.stream().anyMatch(file -> isGlobal(file.specId()));
    Predicate<ManifestFile> isNear = sharesAPartitionWith(changed);
    DeleteIndex removed = new DeleteIndex(table, deletes.removed());
    DeleteIndex added = new DeleteIndex(table, deletes.added());
    return manifests
        .dataFiles(isGlobal ? data : data.stream().filter(isNear).toList(), keys)
        .stream()
        .filter(file -> !added.of(file).isEmpty() || !removed.of(file).isEmpty())
        .toList();
  }

  /** Indexes those of {@code deletes} that are neither too old for {@code files} nor elsewhere. */
  private DeleteIndex deletesOver(List<DataFile> files, List<ManifestFile> deletes) {
    long oldest =
        files.stream().mapToLong(DataFile::dataSequenceNumber).min().orElse(Long.MAX_VALUE);
    Predicate<ManifestFile> isNear = sharesAPartitionWith(files);
    return new DeleteIndex(
        table,
        manifests.deleteFiles(
            deletes.stream()
                .filter(manifest -> manifest.sequenceNumber() >= oldest)
                .filter(manifest -> isGlobal(manifest.partitionSpecId()) || isNear.test(manifest))
                .toList()));
  }

  /** Whether a delete file of this spec may apply to any partition. */
  private boolean isGlobal(int specId) {
    return spec(specId).isUnpartitioned();
  }

  private PartitionSpec spec(int id) {
    return Objects.requireNonNull(specs.get(id));
  }

  private Predicate<ManifestFile> sharesAPartitionWith(List<? extends ContentFile<?>> files) {
    PartitionSet partitions = PartitionSet.create(specs);
    files.forEach(file -> partitions.add(file.specId(), file.partition()));
    return manifest -> ManifestFileUtil.canContainAny(manifest, partitions, specs);
  }

  private void add(Change change, DataFile file, List<DeleteFile> hidden, List<DeleteFile> only) {
    if (!change.passes(wanted)) {
      return;
    }
    PartitionSpec spec = spec(file.specId());
    List<String> texts =
        specTexts.computeIfAbsent(
            file.specId(),
            id -> List.of(SchemaParser.toJson(spec.schema()), PartitionSpecParser.toJson(spec)));
    FileScanTask whole =
        new BaseFileScanTask(
            file.copyWithoutStats(),
            concat(hidden, only).toArray(DeleteFile[]::new),
            texts.get(0),
            texts.get(1),
            ResidualEvaluator.unpartitioned(Expressions.alwaysTrue()));
    tasks.add(new ChangeTask(change, whole, hidden, only));
  }

  private static <F> List<F> concat(List<F> first, List<F> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
