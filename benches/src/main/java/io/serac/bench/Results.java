package io.serac.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.iceberg.IcebergBuild;

/** The latest figures of each workload, kept beside the tables so that one report can join runs. */
record Results(Path tables) {
  private static final ObjectMapper JSON = new ObjectMapper();

  /**
   * One workload on stock and on a challenger.
   *
   * @param trivial the seconds of a trivial statement on its table, or zero if not measured
   * @param nativeNodes what Comet ran natively
   */
  record Comparison(
      Timing stock,
      Timing challenger,
      double speedUp,
      double lowest,
      double highest,
      double trivial,
      List<String> nativeNodes,
      boolean answersMatch) {
    static Comparison of(Pairs pairs, List<String> nativeNodes, boolean answersMatch) {
      return new Comparison(
          pairs.stock(),
          pairs.challenger(),
          pairs.speedUp(),
          pairs.spread().getMin(),
          pairs.spread().getMax(),
          0,
          nativeNodes,
          answersMatch);
    }

    Comparison withTrivial(double seconds) {
      return new Comparison(
          stock, challenger, speedUp, lowest, highest, seconds, nativeNodes, answersMatch);
    }
  }

  <T> Map<String, T> load(String series, Class<T> type) {
    File file = file(series);
    try {
      return file.exists()
          ? JSON.readValue(
              file, JSON.getTypeFactory().constructMapType(LinkedHashMap.class, String.class, type))
          : new LinkedHashMap<>();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + file, e);
    }
  }

  void save(String series, String workload, Object figures) {
    Map<String, Object> all = load(series, Object.class);
    all.put(workload, figures);
    try {
      JSON.writeValue(file(series), all);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + file(series), e);
    }
  }

  private File file(String series) {
    String spark = org.apache.spark.package$.MODULE$.SPARK_VERSION();
    return tables
        .resolve(
            "%s-on-%s-%s.json"
                .formatted(series.toLowerCase(Locale.ROOT), spark, IcebergBuild.version()))
        .toFile();
  }
}
