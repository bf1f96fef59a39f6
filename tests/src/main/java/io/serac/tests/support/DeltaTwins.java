package io.serac.tests.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.parquet.format.converter.ParquetMetadataConverter;

/** Two Delta tables with one history. Stock makes each change to one, and Serac to the other. */
public record DeltaTwins(DeltaTable stock, DeltaTable serac, Map<String, Object> settings) {
  public static final String STATS = "'delta.dataSkippingNumIndexedCols' = '32'";

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String DIFFERING_METRICS = ".*(Bytes|TimeMs|FileSize).*";

  public static DeltaTwins of(DeltaTable stock) {
    return new DeltaTwins(stock, stock.copy(), Map.of());
  }

  /** Empty tables that keep statistics. */
  public static DeltaTwins create(String columns, String clauses, String... properties) {
    String all =
        Stream.concat(Stream.of(STATS), Arrays.stream(properties))
            .collect(Collectors.joining(", "));
    return of(
        DeltaTable.empty()
            .sql(
                "CREATE TABLE {t} (%s) USING delta %s TBLPROPERTIES (%s)"
                    .formatted(columns, clauses, all)));
  }

  /** The same tables, with one more setting for the changes to both. */
  public DeltaTwins with(String setting, Object value) {
    Map<String, Object> changed = new HashMap<>(settings);
    changed.put(setting, value);
    return new DeltaTwins(stock, serac, changed);
  }

  /** Makes a change that must write natively, and compares the commits and the new files. */
  public Run write(String sql) {
    return write(table -> table.query(sql));
  }

  public Run write(Function<DeltaTable, Statement> change) {
    Run run = change(change);
    assertThat(run.total("seracRowsWritten")).as("rows written natively").isPositive();
    return run;
  }

  /** As {@link #write}, for a change that may have no rows to write. */
  public Run change(String sql) {
    return change(table -> table.query(sql));
  }

  public Run change(Function<DeltaTable, Statement> change) {
    int version = commits(stock).size();
    List<Path> stockFiles = stock.files(".parquet");
    List<Path> seracFiles = serac.files(".parquet");

    configured(change.apply(stock)).runStock();
    Statement statement = configured(change.apply(serac));
    Run run = statement.run();

    assertThat(fallbacks()).as("fallbacks of %s", statement).isEmpty();
    assertThat(actionsFrom(version, serac))
        .as("the log after %s", statement)
        .isEqualTo(actionsFrom(version, stock));
    assertThat(layouts(serac, seracFiles))
        .as("the files of %s", statement)
        .isEqualTo(layouts(stock, stockFiles));
    assertThat(isMarkedFrom(version, stock)).isFalse();
    assertThat(isMarkedFrom(version, serac) || run.total("seracRowsWritten") == 0)
        .as("Serac's tag on the commit of %s", statement)
        .isTrue();
    return run;
  }

  /** Checks that a change fails alike on both tables, and commits nothing. */
  public Throwable fail(String sql) {
    int version = commits(serac).size();

    Throwable expected = catchThrowable(configured(stock.query(sql))::runStock);
    Throwable thrown = catchThrowable(configured(serac.query(sql))::run);
    Spark.awaitTasks();

    assertThat(expected).as("stock's failure").isNotNull();
    assertThat(thrown).hasSameClassAs(expected);
    assertThat(ExceptionUtils.getRootCause(thrown))
        .hasToString(ExceptionUtils.getRootCause(expected).toString());
    assertThat(commits(serac)).hasSize(version);
    assertThat(fallbacks()).isEmpty();
    return thrown;
  }

  /** Reads both tables with Serac off. */
  public void assertSame(String query) {
    List<String> expected = stock.query(query).runStock().rows();
    assertThat(serac.query(query).runStock().rows().stream().sorted().toList())
        .isNotEmpty()
        .isEqualTo(expected.stream().sorted().toList());
  }

  /** The reasons that {@code report} gives for writes to Serac's table that stayed on stock. */
  public List<String> fallbacks() {
    return fallbacks("write data files");
  }

  public List<String> fallbacks(String operation) {
    return Spark.session().sql("CALL serac.system.report()").collectAsList().stream()
        .filter(
            line ->
                line.getString(0).endsWith(serac.folder().toString())
                    && line.getString(1).startsWith(operation)
                    && !line.getBoolean(2))
        .map(line -> line.getString(4))
        .toList();
  }

  private Statement configured(Statement statement) {
    Statement configured = statement;
    for (var setting : settings.entrySet()) {
      configured = configured.with(setting.getKey(), setting.getValue());
    }
    return configured;
  }

  private static List<Path> commits(DeltaTable table) {
    return IntStream.iterate(0, version -> version + 1)
        .mapToObj(version -> table.folder().resolve("_delta_log/%020d.json".formatted(version)))
        .takeWhile(Files::exists)
        .toList();
  }

  private static boolean isMarkedFrom(int version, DeltaTable table) {
    return commits(table).stream()
        .skip(version)
        .map(commit -> Io.unchecked(() -> JSON.readTree(commit.toFile())))
        .anyMatch(first -> first.at("/commitInfo/tags/serac.version").isTextual());
  }

  /** What the commits say, apart from names, times and sizes. */
  private static List<List<String>> actionsFrom(int version, DeltaTable table) {
    return commits(table).stream()
        .skip(version)
        .map(
            commit ->
                Io.unchecked(() -> Files.readAllLines(commit)).stream()
                    .map(DeltaTwins::essenceOf)
                    .sorted()
                    .toList())
        .toList();
  }

  private static String essenceOf(String line) {
    JsonNode json = Io.unchecked(() -> JSON.readTree(line));
    String kind = json.fieldNames().next();
    ObjectNode action = (ObjectNode) json.get(kind);
    if (action.has("path")) {
      // A table with column mapping has random folders.
      action.put("folder", action.get("path").asText().replaceAll("[^/]*$|^\\w\\w/", ""));
      action.put("ending", action.get("path").asText().replaceAll(".*-\\w{12}", ""));
      action.set("deleted", action.at("/deletionVector/cardinality").deepCopy());
    }
    if (action.get("operationMetrics") instanceof ObjectNode metrics) {
      Map<String, String> kept = new TreeMap<>();
      metrics.fieldNames().forEachRemaining(name -> kept.put(name, metrics.get(name).asText()));
      kept.keySet().removeIf(name -> name.matches(DIFFERING_METRICS));
      action.put("metrics", kept.toString());
    }
    // Spark keeps whichever zero it sees first, and Serac the wider bound.
    return kind
        + action
            .retain(
                "folder",
                "ending",
                "deleted",
                "partitionValues",
                "stats",
                "dataChange",
                "operation",
                "metrics",
                "isBlindAppend",
                "schemaString",
                "clusteringProvider")
            .toString()
            .replaceAll("-0\\.0(?!\\d)", "0.0");
  }

  /** The Parquet schema and Spark's metadata of each new file that has rows. */
  private static List<String> layouts(DeltaTable table, List<Path> earlier) {
    return table.files(".parquet").stream()
        .filter(file -> !earlier.contains(file))
        .map(ParquetFooter::read)
        .filter(footer -> footer.getNum_rows() > 0)
        .map(
            footer ->
                Io.unchecked(() -> new ParquetMetadataConverter().fromParquetMetadata(footer)))
        .map(
            footer ->
                footer.getFileMetaData().getSchema()
                    + " "
                    + new TreeMap<>(footer.getFileMetaData().getKeyValueMetaData())
                    + " "
                    + footer.getBlocks().get(0).getColumns().get(0).getCodec())
        .sorted()
        .toList();
  }
}
