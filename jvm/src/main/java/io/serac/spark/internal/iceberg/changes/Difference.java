package io.serac.spark.internal.iceberg.changes;

import io.serac.spark.internal.iceberg.ListedFiles;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestFile;

/** The files that only an older list has, and those that only a newer one has. */
record Difference<F>(List<F> removed, List<F> added) {
  static Difference<ManifestFile> ofManifests(List<ManifestFile> older, List<ManifestFile> newer) {
    return of(older, newer, ManifestFile::path);
  }

  static <F extends ContentFile<F>> Difference<F> ofFiles(List<F> older, List<F> newer) {
    return of(older, newer, Difference::identity);
  }

  /** A file may be removed and added again. */
  private static Object identity(ContentFile<?> file) {
    return Arrays.asList(ListedFiles.placeOf(file), file.dataSequenceNumber());
  }

  List<F> all() {
    return Stream.concat(removed.stream(), added.stream()).toList();
  }

  private static <F> Difference<F> of(List<F> older, List<F> newer, Function<F, Object> identity) {
    return new Difference<>(minus(older, newer, identity), minus(newer, older, identity));
  }

  /** Counts the copies of each file, since nothing stops a table from listing one twice. */
  private static <F> List<F> minus(List<F> files, List<F> others, Function<F, Object> identity) {
    Map<Object, Integer> copies = new HashMap<>();
    others.forEach(other -> copies.merge(identity.apply(other), 1, Integer::sum));
    List<F> rest = new ArrayList<>();
    for (F file : files) {
      if (copies.merge(identity.apply(file), -1, Integer::sum) < 0) {
        rest.add(file);
      }
    }
    return rest;
  }
}
