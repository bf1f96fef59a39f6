package io.serac.tests.support;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;

/** Finds the corpus's tables, whose metadata records locations on their writers' machines. */
public final class CorpusFileIo extends ObservedFileIo {
  private static final long serialVersionUID = 1L;
  private static final String CATALOG = "corpus";

  /** Registers a table by its metadata file, given relative to the corpus's Iceberg folder. */
  public static String register(String metadata) {
    Path source = Corpus.resolve("iceberg/" + metadata);
    String table = metadata.replaceAll("/metadata/.*", "").replaceAll("\\W", "_");
    Path copy =
        Scratch.warehouse().resolve(Path.of(CATALOG, table, "metadata", "v1.metadata.json"));
    Io.unchecked(() -> Files.createDirectories(copy.getParent()));
    Io.unchecked(() -> Files.copy(source, copy, StandardCopyOption.REPLACE_EXISTING));
    Spark.addCatalog(CATALOG, Map.of("io-impl", CorpusFileIo.class.getName()));
    return String.join(".", CATALOG, CATALOG, table);
  }

  @Override
  protected Path resolve(String location) {
    String path = location.replaceFirst("^\\w+:(//[^/]*)?", "");
    return path.startsWith(Scratch.warehouse().toString())
        ? Path.of(path)
        : Corpus.resolve("iceberg/" + path);
  }
}
