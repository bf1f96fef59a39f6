package io.serac.tests.random;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Io;
import io.serac.tests.support.Primitives;
import io.serac.tests.support.Python;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.Rows;
import io.serac.tests.support.Seeds;
import io.serac.tests.support.Spark;
import io.serac.tests.support.SqlLiterals;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TableBuilder;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.Feed;
import io.serac.tests.write.support.TwinTables;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;

/**
 * Files that Serac wrote from odd schemas and values, used as other tools use them: through {@code
 * add_files}, parquet-java's footer and page-index filters, pyarrow and DuckDB.
 *
 * <p>A filter must find the rows that match it. Where a tool has a fault of its own, it must find
 * as many as in stock's twin of the file. Rounds have seeds counted up from {@code -Dserac.seed},
 * and {@code -Dserac.rounds} says how many.
 */
class WrittenFilesTest {
  private static final int GROUP_ROWS = 40;
  private static final int GROUPS = 5;
  private static final int CONDITIONS = 10;
  private static final List<String> NAMES = List.of("plain", "x-y", "9 lives", "névé", "a%b");

  /**
   * The types whose statistics have special cases. A fixed type must stay short, since stock's
   * vectorized reader allocates memory by the square of its length.
   */
  private static final List<Type> DELICATE =
      List.of(
          Types.StringType.get(),
          Types.BinaryType.get(),
          Types.FloatType.get(),
          Types.DoubleType.get(),
          Types.FixedType.ofLength(70));

  @Test
  void otherToolsFindTheSameRows() {
    long[] seeds = Seeds.of(1).toArray();
    List<String> twins = new ArrayList<>();

    for (long seed : seeds) {
      try {
        Commits commits = round(new Dice(seed));
        twins.addAll(
            List.of("--twins", "" + seed, "" + path(commits.serac()), "" + path(commits.stock())));
      } catch (Exception | AssertionError e) {
        throw new AssertionError("Repeat with -Dserac.seed=%d -Dserac.rounds=1".formatted(seed), e);
      }
    }

    String inPython = Python.run("compare_files.py", twins);
    System.out.printf(
        "Written files: %d filters compared in Spark, and %s",
        seeds.length * CONDITIONS * 2, inPython);
  }

  private static Commits round(Dice dice) {
    Schema schema = schema(dice);
    List<List<Object>> rows = rows(dice, schema);
    TwinTables twins = TwinTables.of(table(dice, schema));
    Commits commits = twins.write(dice.oneOf(Feed.values()).insertFrom(Feed.source(schema, rows)));
    List<Condition> conditions = new ArrayList<>();
    while (conditions.size() < CONDITIONS) {
      conditions.add(Condition.of(dice, schema, rows));
    }

    List<String> filters = conditions.stream().map(c -> c.on(c.column().name())).toList();
    List<String> opaque =
        filters.stream().map(filter -> "array_contains(array(" + filter + "), true)").toList();
    List<Integer> right = counts(twins.stock().name(), opaque);
    assertFinds(
        "add_files", filters, right, commits, file -> counts(imported(schema, file), filters));
    assertFinds("parquet-java", filters, right, commits, file -> plainCounts(file, conditions));
    return commits;
  }

  private static void assertFinds(
      String tool,
      List<String> filters,
      List<Integer> right,
      Commits commits,
      Function<Path, List<Integer>> count) {
    List<Integer> found = count.apply(path(commits.serac()));
    List<Integer> inTwin = found.equals(right) ? right : count.apply(path(commits.stock()));
    for (int i = 0; i < filters.size(); i++) {
      assertThat(found.get(i))
          .as("rows that %s finds where %.200s", tool, filters.get(i))
          .isIn(right.get(i), inTwin.get(i));
    }
  }

  private static Path path(Commit commit) {
    return Io.pathOf(commit.dataFile());
  }

  private static String imported(Schema schema, Path file) {
    return TestTable.of(schema).create().addFiles(file.getParent()).name();
  }

  /** Spark's own Parquet source, which knows a column by the name that the file has. */
  private static List<Integer> plainCounts(Path file, List<Condition> conditions) {
    StructType columns = new StructType();
    for (NestedField column : conditions.stream().map(Condition::column).distinct().toList()) {
      columns = columns.add(storedName(column), SparkSchemaUtil.convert(column.type()));
    }
    Spark.session()
        .read()
        .schema(columns)
        .parquet(file.toString())
        .createOrReplaceTempView("written");
    return counts("written", conditions.stream().map(c -> c.on(storedName(c.column()))).toList());
  }

  private static String storedName(NestedField column) {
    return AvroSchemaUtil.makeCompatibleName(column.name());
  }

  /** How many rows stock finds for each filter. */
  private static List<Integer> counts(String table, List<String> filters) {
    String query =
        IntStream.range(0, filters.size())
            .mapToObj(i -> "SELECT %d FROM %s WHERE %s".formatted(i, table, filters.get(i)))
            .collect(Collectors.joining(" UNION ALL "));
    List<String> found =
        Statement.sql(query)
            .with("spark.sql.parquet.datetimeRebaseModeInRead", "CORRECTED")
            .with("spark.sql.codegen.wholeStage", false)
            .runStock()
            .rows();
    return IntStream.range(0, filters.size())
        .mapToObj(i -> Collections.frequency(found, "" + i))
        .toList();
  }

  /** A test of a column, which is most often a comparison with one of its values. */
  private record Condition(NestedField column, String test) {
    static Condition of(Dice dice, Schema schema, List<List<Object>> rows) {
      // Spark's Parquet source does not know UUIDs.
      NestedField column =
          dice.pick(
              schema.columns().stream()
                  .filter(c -> c.type().isPrimitiveType() && c.type().typeId() != TypeID.UUID)
                  .toList());
      Object value = dice.pick(rows).get(schema.columns().indexOf(column));
      return new Condition(
          column,
          value == null
              ? dice.oneOf("IS NULL", "IS NOT NULL")
              : dice.oneOf("= ", "< ", ">= ", "<= ", "> ", "<> ")
                  + SqlLiterals.of(value, column.type()));
    }

    String on(String name) {
      return "`" + name + "` " + test;
    }
  }

  private static Schema schema(Dice dice) {
    List<NestedField> columns = new ArrayList<>();
    List<Type> types = new ArrayList<>(dice.some(DELICATE, 3));
    types.addAll(dice.some(Primitives.TYPES, 3));
    types.add(dice.pick(new RandomSchemas(dice).create().columns()).type());
    for (Type type : types) {
      int id = 1000 + columns.size();
      String name = dice.pick(NAMES) + columns.size();
      columns.add(
          dice.oneIn(5)
              ? NestedField.required(id, name, type)
              : NestedField.optional(id, name, type));
    }
    return new Schema(columns);
  }

  private static TableBuilder table(Dice dice, Schema schema) {
    TableBuilder table =
        TestTable.of(schema)
            .rowGroupRows(GROUP_ROWS)
            .pageRows(dice.oneOf(1, 7, 1000))
            .property("write.parquet.page-version", dice.oneOf("v1", "v2"))
            .property("parquet.enable.dictionary", dice.oneIn(2))
            .property(TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES, 1024)
            .property(
                TableProperties.PARQUET_COMPRESSION,
                dice.oneOf("zstd", "snappy", "gzip", "lz4_raw", "uncompressed"));
    for (NestedField column : schema.columns()) {
      table.property("write.parquet.stats-enabled.column." + column.name(), !dice.oneIn(8));
      table.property("write.parquet.bloom-filter-enabled.column." + column.name(), dice.oneIn(3));
    }
    return table;
  }

  /** Each chunk has a few values of its own, so that its statistics differ from the others'. */
  private static List<List<Object>> rows(Dice dice, Schema schema) {
    RandomValues random = new RandomValues(dice.seed(), 1000);
    List<List<Object>> rows = new ArrayList<>();
    for (int group = 0; group < GROUPS; group++) {
      List<List<Object>> chunks =
          schema.columns().stream().map(column -> chunk(dice, random, column)).toList();
      for (int row = 0; row < GROUP_ROWS; row++) {
        int at = row;
        rows.add(
            Rows.row(chunks.stream().map(few -> few.get(at * few.size() / GROUP_ROWS)).toArray()));
      }
    }
    return rows;
  }

  private static List<Object> chunk(Dice dice, RandomValues random, NestedField column) {
    List<Object> values = new ArrayList<>();
    for (int left = dice.between(1, 4); left > 0; left--) {
      Object usual = random.value(column.type());
      boolean isNull = column.isOptional() && dice.oneIn(4);
      values.add(isNull ? null : dice.oneIn(3) ? odd(dice, column.type(), usual) : usual);
    }
    return values;
  }

  private static Object odd(Dice dice, Type type, Object usual) {
    int length = dice.oneOf(17, 65, 2048, 5000);
    return switch (type.typeId()) {
      case STRING -> dice.oneOf("z", "\0", "\u007f", "é", "\udbff\udfff").repeat(length);
      case BINARY -> {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, dice.oneOf(0x00, 0x7f, 0x80, 0xff).byteValue());
        yield ByteBuffer.wrap(bytes);
      }
      case FLOAT -> dice.oneOf(Float.NaN, -0f, 0f);
      case DOUBLE -> dice.oneOf(Double.NaN, -0d, 0d);
      default -> usual;
    };
  }
}
