package io.serac.tests.write.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Io;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/** The files that a table has, by its folder and by its manifests. */
public final class TableFiles {
  private TableFiles() {}

  /** The data and delete files anywhere in the table's folder, whether it refers to them or not. */
  public static Set<Path> onDisk(Table table) {
    Set<Path> found = new HashSet<>();
    collect(Io.pathOf(table.location()).toFile(), found);
    return found;
  }

  /** Unlike {@code Files.walk}, this does not mind a dying task that deletes its files. */
  private static void collect(File file, Set<Path> found) {
    File[] children = file.listFiles();
    if (children != null) {
      Arrays.stream(children).forEach(child -> collect(child, found));
    } else if (file.getName().matches(".*\\.(parquet|puffin)")) {
      found.add(file.toPath());
    }
  }

  public static List<DeleteFile> liveDeletes(Table table) {
    return liveDeletes(table, table.currentSnapshot());
  }

  /** Reads the manifests, because planning hides a delete file that another supersedes. */
  private static List<DeleteFile> liveDeletes(Table table, Snapshot snapshot) {
    List<DeleteFile> live = new ArrayList<>();
    for (ManifestFile manifest : snapshot.deleteManifests(table.io())) {
      try (var files = ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
        files.forEach(file -> live.add(file.copy()));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return live;
  }

  /** Checks what must hold after every commit. */
  static void assertSound(Commit commit) {
    List<ContentFile<?>> added = new ArrayList<>(commit.dataFiles());
    added.addAll(commit.deleteFiles());
    assertThat(commit.filesOnDisk())
        .as("new files on disk, against those committed")
        .isEqualTo(commit.filesCommitted());
    for (ContentFile<?> file : added) {
      assertThat(Io.pathOf(file)).hasSize(file.fileSizeInBytes());
    }
    for (Snapshot snapshot : commit.snapshots()) {
      assertThat(liveDeletes(commit.table(), snapshot))
          .filteredOn(file -> file.format() == FileFormat.PUFFIN)
          .extracting(DeleteFile::referencedDataFile)
          .as("data files with a live DV")
          .doesNotHaveDuplicates();
    }
  }
}
