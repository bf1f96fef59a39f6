package io.serac.tests.maintenance;

import io.serac.tests.support.Io;
import io.serac.tests.support.ParquetFooter;
import io.serac.tests.support.TestTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;

/** What a table's snapshots refer to, and what its folder holds. */
final class Storage {
  private Storage() {}

  static List<Snapshot> snapshots(TestTable table) {
    List<Snapshot> all = new ArrayList<>();
    table.iceberg().snapshots().forEach(all::add);
    return all;
  }

  static List<Snapshot> snapshotsAfter(TestTable table, long snapshotId) {
    long start = table.iceberg().snapshot(snapshotId).sequenceNumber();
    return snapshots(table).stream().filter(snapshot -> snapshot.sequenceNumber() > start).toList();
  }

  static List<String> dataLocations(TestTable table) {
    return table.dataFiles().stream().map(DataFile::location).toList();
  }

  /** The live delete files, those that apply to nothing included. */
  static List<DeleteFile> deleteFiles(TestTable table) {
    return deleteFiles(table.iceberg(), table.iceberg().currentSnapshot());
  }

  static List<DeleteFile> deleteFiles(Table table, Snapshot snapshot) {
    return snapshot.deleteManifests(table.io()).stream()
        .flatMap(
            manifest -> all(ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())))
        .toList();
  }

  static List<DeleteFile> equalityFiles(TestTable table) {
    return deleteFiles(table).stream()
        .filter(file -> file.content() == FileContent.EQUALITY_DELETES)
        .toList();
  }

  static List<DeleteFile> vectors(TestTable table) {
    return deleteFiles(table).stream().filter(file -> file.format() == FileFormat.PUFFIN).toList();
  }

  static String createdBy(DataFile file) {
    return ParquetFooter.read(Io.pathOf(file)).getCreated_by();
  }

  /** Every file in the table's folder but Hadoop's checksums. */
  static List<Path> onDisk(TestTable table) {
    try (Stream<Path> paths =
        Io.unchecked(() -> Files.walk(Io.pathOf(table.iceberg().location())))) {
      return paths
          .filter(Files::isRegularFile)
          .filter(path -> !path.toString().endsWith(".crc"))
          .toList();
    }
  }

  /** The data, delete and manifest files on disk that are live in no snapshot. */
  static List<Path> strayFiles(TestTable table) {
    Table iceberg = table.iceberg();
    Set<Path> live = new HashSet<>();
    Set<ManifestFile> manifests = new HashSet<>();
    for (Snapshot snapshot : iceberg.snapshots()) {
      live.add(Io.pathOf(snapshot.manifestListLocation()));
      manifests.addAll(snapshot.allManifests(iceberg.io()));
    }
    for (ManifestFile manifest : manifests) {
      live.add(Io.pathOf(manifest.path()));
      Stream<? extends ContentFile<?>> files =
          manifest.content() == ManifestContent.DATA
              ? all(ManifestFiles.read(manifest, iceberg.io(), iceberg.specs()))
              : all(ManifestFiles.readDeleteManifest(manifest, iceberg.io(), iceberg.specs()));
      files.forEach(file -> live.add(Io.pathOf(file)));
    }
    return onDisk(table).stream()
        .filter(path -> !live.contains(path))
        .filter(path -> !path.toString().matches(".*(\\.metadata\\.json|version-hint\\.text)"))
        .toList();
  }

  private static <T> Stream<T> all(CloseableIterable<T> items) {
    return Io.unchecked(
        () -> {
          try (items) {
            return StreamSupport.stream(items.spliterator(), false).toList().stream();
          }
        });
  }
}
