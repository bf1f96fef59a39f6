package io.serac.spark.internal.iceberg.changes;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.ManifestEvaluator;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.Tasks;
import org.apache.iceberg.util.ThreadPools;
import org.jspecify.annotations.Nullable;

/**
 * Reads the live files of manifests. It keeps them for the next commit, which has mostly the same
 * manifests as its parent.
 */
final class Manifests {
  /** All of a data file's entry but its statistics, which take most of the time to read. */
  private static final List<String> WITHOUT_STATISTICS =
      DataFile.getType(Types.StructType.of()).fields().stream()
          .filter(field -> !field.type().isMapType())
          .map(Types.NestedField::name)
          .toList();

  /** The first commit after an upgrade to version 3 gives old manifests their row ids. */
  private record Key(String path, @Nullable Long firstRowId, Set<Integer> statistics) {}

  private final Table table;
  private final Map<Integer, PartitionSpec> specs;
  private final Expression filter;
  private final boolean isCaseSensitive;
  private final Map<Integer, ManifestEvaluator> evaluators = new HashMap<>();
  private final Map<Key, List<DataFile>> dataFiles = new ConcurrentHashMap<>();
  private final Map<Key, List<DeleteFile>> deleteFiles = new ConcurrentHashMap<>();

  /** Leaves out the data files that have no row for {@code filter}. */
  Manifests(Table table, Expression filter, boolean isCaseSensitive) {
    this.isCaseSensitive = isCaseSensitive;
    this.table = table;
    this.specs = table.specs();
    this.filter = filter;
  }

  /** The data files of {@code manifests}, with the statistics of these columns only. */
  List<DataFile> dataFiles(List<ManifestFile> manifests, Set<Integer> statistics) {
    List<ManifestFile> matching = manifests.stream().filter(this::mayMatch).toList();
    return read(
        matching,
        statistics,
        dataFiles,
        manifest -> {
          ManifestReader<DataFile> reader =
              ManifestFiles.read(manifest, table.io(), specs)
                  .caseSensitive(isCaseSensitive)
                  .filterRows(filter);
          return CloseableIterable.transform(
              statistics.isEmpty() ? reader.select(WITHOUT_STATISTICS) : reader,
              file -> statistics.isEmpty() ? file : file.copyWithStats(statistics));
        });
  }

  List<DeleteFile> deleteFiles(List<ManifestFile> manifests) {
    return read(
        manifests,
        Set.of(),
        deleteFiles,
        manifest -> ManifestFiles.readDeleteManifest(manifest, table.io(), specs));
  }

  /** Forgets the manifests that {@code snapshot} does not have. */
  void keepThoseOf(Snapshot snapshot) {
    Set<String> paths =
        snapshot.allManifests(table.io()).stream()
            .map(ManifestFile::path)
            .collect(Collectors.toSet());
    dataFiles.keySet().removeIf(key -> !paths.contains(key.path()));
    deleteFiles.keySet().removeIf(key -> !paths.contains(key.path()));
  }

  private boolean mayMatch(ManifestFile manifest) {
    return evaluators
        .computeIfAbsent(
            manifest.partitionSpecId(),
            id -> ManifestEvaluator.forRowFilter(filter, specs.get(id), isCaseSensitive))
        .eval(manifest);
  }

  private static <F> List<F> read(
      List<ManifestFile> manifests,
      Set<Integer> statistics,
      Map<Key, List<F>> known,
      Function<ManifestFile, CloseableIterable<F>> open) {
    Function<ManifestFile, Key> keyOf =
        manifest -> new Key(manifest.path(), manifest.firstRowId(), statistics);
    List<ManifestFile> live =
        manifests.stream()
            .filter(manifest -> manifest.hasAddedFiles() || manifest.hasExistingFiles())
            .toList();
    List<ManifestFile> unread =
        live.stream().filter(manifest -> !known.containsKey(keyOf.apply(manifest))).toList();
    Tasks.foreach(unread)
        .stopOnFailure()
        .throwFailureWhenFinished()
        .executeWith(unread.size() > 1 ? ThreadPools.getWorkerPool() : null)
        .run(manifest -> known.put(keyOf.apply(manifest), toList(open.apply(manifest), manifest)));
    return live.stream().map(keyOf).map(known::get).flatMap(List::stream).toList();
  }

  private static <F> List<F> toList(CloseableIterable<F> files, ManifestFile manifest) {
    try (files) {
      return StreamSupport.stream(files.spliterator(), false).toList();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + manifest.path(), e);
    }
  }
}
