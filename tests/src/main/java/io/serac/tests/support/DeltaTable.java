package io.serac.tests.support;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Delta table of its own for a test. In SQL given to it, <code>{t}</code> is its name. */
public record DeltaTable(Path folder) {
  public static final String VECTORS = "'delta.enableDeletionVectors' = 'true'";

  /** Makes stock's writer cut a few thousand rows into several row groups and many pages. */
  private static final Map<String, String> SMALL_PARTS =
      Map.of(
          "parquet.block.size", "20000",
          "parquet.page.row.count.limit", "100",
          "parquet.page.size.row.check.max", "100",
          "spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED",
          "spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED");

  public static DeltaTable empty() {
    return new DeltaTable(Scratch.newPath("-delta"));
  }

  /** A table with deletion vectors enabled, of the rows of {@code query}. */
  public static DeltaTable of(String query, String... properties) {
    return empty().create("", query, properties);
  }

  /** One file of ids from zero up, with the strings of {@link Numbers}. */
  public static DeltaTable ofNumbers(int rows, String... properties) {
    return of(numbers(0, rows), properties);
  }

  public static String numbers(int from, int until) {
    return "SELECT id, concat('row ', id) AS data FROM range(%d, %d, 1, 1)".formatted(from, until);
  }

  public DeltaTable create(String clauses, String query, String... properties) {
    String all =
        Stream.concat(Stream.of(VECTORS), Arrays.stream(properties))
            .collect(Collectors.joining(", "));
    return sql(
        "CREATE TABLE {t} USING delta " + clauses + " TBLPROPERTIES (" + all + ") AS " + query);
  }

  public String name() {
    return "delta.`" + folder + "`";
  }

  public Statement query(String sql) {
    return Statement.sql(sql.replace("{t}", name()));
  }

  /** Runs a command with Serac off. */
  public DeltaTable sql(String command) {
    return sql(Map.of(), command);
  }

  public DeltaTable sql(Map<String, String> settings, String command) {
    Map<String, String> all = new HashMap<>(SMALL_PARTS);
    all.putAll(settings);
    return Spark.with(
        all,
        () -> {
          Spark.sql(command.replace("{t}", name()));
          return this;
        });
  }

  /** The files outside the log whose names end in {@code suffix}. */
  public List<Path> files(String suffix) {
    try (Stream<Path> paths = Io.unchecked(() -> Files.walk(folder))) {
      return paths
          .filter(
              path -> path.toString().endsWith(suffix) && !path.toString().contains("_delta_log"))
          .sorted()
          .toList();
    }
  }

  /** A copy in another folder. */
  public DeltaTable copy() {
    DeltaTable copy = empty();
    try (Stream<Path> paths = Io.unchecked(() -> Files.walk(folder))) {
      for (Path path : paths.toList()) {
        Path target = copy.folder.resolve(folder.relativize(path));
        Io.unchecked(
            () ->
                Files.isDirectory(path)
                    ? Files.createDirectories(target)
                    : Files.write(target, Files.readAllBytes(path)));
      }
    }
    return copy;
  }
}
