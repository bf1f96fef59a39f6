package io.serac.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.sql.Date;
import java.time.LocalDate;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** The tables and the 22 queries of TPC-H. Both come from Trino's generator. */
final class Tpch {
  static final int QUERIES = 22;

  /** The start of each query's name. */
  static final String PREFIX = "tpch-";

  /** The eight tables, with {@code lineitem} first. */
  static final List<String> TABLES =
      List.of("lineitem", "orders", "partsupp", "part", "customer", "supplier", "nation", "region");

  /** The keys of the largest two tables, of which a twentieth is deleted. */
  private static final Map<String, String> KEYS =
      Map.of("lineitem", "l_orderkey, l_linenumber", "orders", "o_orderkey");

  /** How the tables record their deleted rows. */
  enum Format {
    VECTORS(PREFIX),
    EQUALITY("equality-" + PREFIX),
    DELTA("delta-" + PREFIX);

    private final String prefix;

    Format(String prefix) {
      this.prefix = prefix;
    }

    /** The name of the 22 queries together. */
    String group() {
      return StringUtils.chop(prefix);
    }
  }

  private Tpch() {}

  static List<Workload> queries(Format format, double scale) {
    List<BenchTable> tables = TABLES.stream().map(name -> table(name, format)).toList();
    List<String> aliases =
        IntStream.range(0, TABLES.size())
            .filter(index -> !tables.get(index).name().equals(TABLES.get(index)))
            .mapToObj(index -> TABLES.get(index) + " AS (SELECT * FROM " + tables.get(index) + ")")
            .toList();
    return IntStream.rangeClosed(1, QUERIES)
        .<Workload>mapToObj(
            number -> new Query(format.prefix + number, tables, with(aliases, text(number, scale))))
        .toList();
  }

  private static String with(List<String> aliases, String query) {
    String start = "WITH " + String.join(", ", aliases);
    return aliases.isEmpty()
        ? query
        : query.contains("WITH") ? query.replace("WITH", start + ",") : start + "\n" + query;
  }

  /** The condition that the deleted rows of a table meet, if it has any. */
  static Optional<String> deletedRows(String table) {
    return Optional.ofNullable(KEYS.get(table)).map("pmod(xxhash64(%s), 100) < 5"::formatted);
  }

  static int filesOf(String table) {
    return KEYS.containsKey(table) ? TableWriter.FILES : 1;
  }

  static BenchTable table(String name, Format format) {
    if (format == Format.DELTA) {
      return BenchTable.inDelta("delta_" + name);
    }
    String keys = format == Format.EQUALITY ? KEYS.get(name) : null;
    return new BenchTable(
        keys == null ? name : "equality_" + name,
        table -> {
          table.create(generate(table.spark(), name, table.scale(), filesOf(name)));
          Optional<String> deleted = deletedRows(name);
          if (keys == null) {
            deleted.ifPresent(table::delete);
          } else {
            table.deleteByEquality(deleted.orElseThrow(), keys);
          }
        });
  }

  /** The rows of a table, in {@code parts} tasks and in the order of their keys. */
  static Dataset<Row> generate(SparkSession spark, String table, double scale, int parts) {
    FlatMapFunction<Long, Row> rowsOfPart =
        part -> rows(TpchTable.getTable(table), scale, part.intValue(), parts);
    return spark.range(1, parts + 1, 1, parts).flatMap(rowsOfPart, Encoders.row(schemaOf(table)));
  }

  static StructType schemaOf(String table) {
    StructType schema = new StructType();
    for (TpchColumn<?> column : TpchTable.getTable(table).getColumns()) {
      schema = schema.add(column.getColumnName(), typeOf(column));
    }
    return schema;
  }

  /** A query in Spark's SQL, as one statement. */
  private static String text(int number, double scale) {
    try (InputStream file = TpchTable.class.getResourceAsStream("queries/q" + number + ".sql")) {
      return new String(Objects.requireNonNull(file).readAllBytes(), UTF_8)
          .replaceAll("decimal '(.*?)'", "$1")
          .replaceAll("(?s)CREATE OR REPLACE VIEW revenue AS(.*?);(.*);", "WITH revenue AS ($1) $2")
          // The specification has Q11's threshold shrink as the tables grow.
          .replace("0.0001", BigDecimal.valueOf(0.0001 / scale).toPlainString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static <E extends TpchEntity> Iterator<Row> rows(
      TpchTable<E> table, double scale, int part, int parts) {
    return StreamSupport.stream(table.createGenerator(scale, part, parts).spliterator(), false)
        .map(item -> table.getColumns().stream().map(column -> valueOf(column, item)).toArray())
        .map(RowFactory::create)
        .iterator();
  }

  private static String typeOf(TpchColumn<?> column) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> "bigint";
      case INTEGER -> "int";
      case DOUBLE -> "decimal(15,2)";
      case DATE -> "date";
      case VARCHAR -> "string";
    };
  }

  private static <E extends TpchEntity> Object valueOf(TpchColumn<E> column, E item) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> column.getIdentifier(item);
      case INTEGER -> column.getInteger(item);
      case DOUBLE -> BigDecimal.valueOf(Math.round(column.getDouble(item) * 100), 2);
      case DATE -> Date.valueOf(LocalDate.ofEpochDay(column.getDate(item)));
      case VARCHAR -> column.getString(item);
    };
  }
}
