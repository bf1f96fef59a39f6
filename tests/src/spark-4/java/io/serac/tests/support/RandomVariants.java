package io.serac.tests.support;

import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Seeded variants, and paths into them. Most values at a path share a type, so writers shred it.
 */
public final class RandomVariants {
  /** Java and UTF-8 order the last two keys differently. */
  private static final List<String> KEYS =
      List.of("a", "b", "A", "long key", "\uFB01", "\uD83D\uDE00");

  private static final List<String> TYPES =
      List.of(
          "variant",
          "string",
          "bigint",
          "int",
          "tinyint",
          "double",
          "float",
          "boolean",
          "decimal(9,2)",
          "decimal(30,8)",
          "date",
          "timestamp",
          "array<variant>",
          "array<string>",
          "struct<a: string>");

  /** The column type that suits each kind of scalar. Arrays and objects are the next kinds. */
  private static final List<String> COLUMN_TYPES =
      List.of(
          "boolean", "boolean", "tinyint", "bigint", "decimal(18,2)", "double", "string", "string");

  private static final int SCALARS = 8;

  /** Iceberg chooses what to shred from a file's first rows, so their types do not vary. */
  private static final int SAMPLED_ROWS = 120;

  /** A row of each type that JSON lacks. */
  public static final String TYPED =
      """
      to_variant_object(named_struct('d', date_add(DATE'2020-01-01', int(id)), 'f', float(id / 4),
        't', timestamp_seconds(id * 1000), 'n', cast(timestamp_seconds(id) AS timestamp_ntz),
        'x', binary(string(id)), 'w', cast(id * 1e20 AS decimal(38, 3))))
      """;

  private final Random random;
  private final long shape;

  public RandomVariants(Random random) {
    this.random = random;
    this.shape = random.nextLong();
  }

  /** A query with the columns {@code id} and {@code v}. */
  public String rows(int count) {
    return IntStream.range(0, count)
        .mapToObj(
            id ->
                "("
                    + id
                    + "L, "
                    + (random.nextInt(15) == 0
                        ? "null"
                        : "'" + json(shape, 0, id >= SAMPLED_ROWS) + "'")
                    + ")")
        .collect(
            Collectors.joining(
                ", ",
                "SELECT /*+ COALESCE(1) */ id, parse_json(j) AS v FROM VALUES ",
                " t(id, j)"));
  }

  /** Some values of {@code column} as JSON, since equal variants may differ in their bytes. */
  public String extractions(String column) {
    return Stream.generate(
            () -> "try_variant_get(" + column + ", '" + path() + "', '" + pick(TYPES) + "')")
        .limit(1 + random.nextInt(8))
        .collect(Collectors.joining(", ", "to_json(struct(", "))"));
  }

  /** The usual types, as the schema to shred by. */
  public String schema() {
    return schema(shape, 0);
  }

  private static String schema(long place, int depth) {
    int kind = kindOf(place, depth);
    if (kind < SCALARS) {
      return COLUMN_TYPES.get(kind);
    } else if (kind == SCALARS) {
      return "array<" + schema(place * 31, depth + 1) + ">";
    }
    return KEYS.stream()
        .skip(1)
        .map(key -> "`" + key + "`: " + schema(place * 31 + key.hashCode(), depth + 1))
        .collect(Collectors.joining(", ", "struct<", ">"));
  }

  private static int kindOf(long place, int depth) {
    return depth == 0
        ? SCALARS + 1
        : new SplittableRandom(place).nextInt(depth < 3 ? SCALARS + 5 : SCALARS);
  }

  private String path() {
    return Stream.generate(
            () ->
                random.nextInt(5) == 0 ? "[" + random.nextInt(2) + "]" : "[\"" + pick(KEYS) + "\"]")
        .limit(List.of(0, 1, 1, 1, 1, 2, 2, 3).get(random.nextInt(8)))
        .collect(Collectors.joining("", "$", ""));
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** {@code place} stands for a path, and decides the usual type there. */
  private String json(long place, int depth, boolean varies) {
    return switch (varies && random.nextInt(10) == 0
        ? kindOf(random.nextLong(), depth + 1)
        : kindOf(place, depth)) {
      case 0 -> random.nextBoolean() ? "null" : "true";
      case 1 -> String.valueOf(random.nextBoolean());
      case 2 -> String.valueOf(random.nextInt(300) - 150);
      case 3 -> String.valueOf(random.nextLong() >> random.nextInt(64));
      case 4 ->
          BigDecimal.valueOf(random.nextLong() >> (30 + random.nextInt(34)), random.nextInt(4))
              .toPlainString();
      case 5 -> random.nextInt(1000) + "e-2";
      case 6 -> "\"" + random.nextInt(99) + "\"";
      case 7 -> "\"" + "é".repeat(random.nextInt(40)) + "\"";
      case SCALARS ->
          Stream.generate(() -> json(place * 31, depth + 1, varies))
              .limit(random.nextInt(100) == 0 && depth == 2 ? 300 : random.nextInt(3))
              .collect(Collectors.joining(",", "[", "]"));
      default ->
          Stream.concat(KEYS.stream(), Stream.of("rare" + random.nextInt(500)))
              .filter(key -> random.nextInt(3) > 0)
              .map(key -> "\"" + key + "\":" + json(place * 31 + key.hashCode(), depth + 1, varies))
              .collect(Collectors.joining(",", "{", "}"));
    };
  }
}
