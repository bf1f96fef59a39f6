package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Primitives;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.Seeds;
import io.serac.tests.support.Settings;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commit;
import io.serac.tests.write.support.TwinTables;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Whatever the keys, their types and the distribution, each row ends up in the same file and at the
 * same position as on stock.
 */
class RandomShufflesTest {
  private static final int ROWS = 1200;
  private static final Schema SCHEMA = schema();

  private static final List<String> TRANSFORMS =
      List.of(
          "bucket(3, c_int)",
          "bucket(3, c_long)",
          "bucket(2, c_date)",
          "bucket(2, c_timestamp)",
          "bucket(3, c_string)",
          "bucket(2, c_binary)",
          "bucket(2, c_decimal_9_2)",
          "bucket(3, c_decimal_38_10)",
          "bucket(2, n.a)",
          "truncate(500, c_int)",
          "truncate(1000, c_long)",
          "truncate(1, c_string)",
          "truncate(1, c_binary)",
          "truncate(1000, c_decimal_18_4)",
          "years(c_date)",
          "months(c_timestamptz)",
          "days(c_timestamp)",
          "hours(c_timestamptz)");

  /** Columns that Iceberg can also partition by. */
  private static final List<String> IDENTITIES =
      List.of("c_boolean", "c_int", "c_long", "c_date", "c_decimal_21_0", "c_timestamptz", "n.a");

  private static Schema schema() {
    List<Types.NestedField> fields = new ArrayList<>(Primitives.schema().columns());
    fields.add(0, Types.NestedField.required(100, "id", Types.LongType.get()));
    String nested =
        "n struct<a: int, l: array<string>>, m map<string, struct<b: boolean>>, l"
            + " array<array<double>>";
    AtomicInteger ids = new AtomicInteger(100);
    fields.addAll(
        TypeUtil.assignFreshIds(
                SparkSchemaUtil.convert(StructType.fromDDL(nested)), ids::incrementAndGet)
            .columns());
    return TypeUtil.assignIncreasingFreshIds(new Schema(fields));
  }

  static LongStream seeds() {
    return Seeds.of(12);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void round(long seed) {
    RandomCommands dice = new RandomCommands(seed);
    TwinTables twins =
        TwinTables.of(TestTable.of(SCHEMA).property("write.spark.fanout.enabled", dice.oneIn(2)))
            .with(Settings.ADAPTIVE, false)
            .with(Settings.RADIX_SORT, false)
            .with(Settings.STOCK_VECTORIZATION, false)
            .with(Settings.SHUFFLE_PARTITIONS, dice.oneOf(1, 3, 7))
            .with(Settings.RANGE_SAMPLE, ROWS * 10)
            .with(Settings.BATCH_SIZE, dice.oneOf(13, 4096))
            .withOnSerac(Settings.STOCK_VECTORIZATION, true)
            .withOnSerac(Settings.MAX_MEMORY, dice.oneOf("1m", "256m"))
            .withOnSerac("spark.serac.read.enabled", !dice.oneIn(4));
    boolean isPartitioned = !dice.oneIn(3);
    if (isPartitioned) {
      twins.prepare(
          "ALTER TABLE {t} ADD PARTITION FIELD " + dice.oneOf(dice.oneOf(TRANSFORMS, IDENTITIES)));
    }
    boolean isSorted = !isPartitioned || dice.oneIn(2);
    if (isSorted) {
      String distribution =
          dice.oneOf("", "LOCALLY", isPartitioned ? "DISTRIBUTED BY PARTITION LOCALLY" : "");
      twins.prepare("ALTER TABLE {t} WRITE %s ORDERED BY %s".formatted(distribution, order(dice)));
    }

    Commit commit =
        twins.write("INSERT INTO {t} SELECT * FROM " + source(seed, dice).name()).serac();

    assertThat(commit.metric(isSorted ? Commit.SORTED_ROWS : Commit.SHUFFLED_ROWS)).isEqualTo(ROWS);
    assertThat(commit.metric(Commit.COLUMNAR_ROWS)).isEqualTo(ROWS);
    assertThat(commit.run().plan()).doesNotContain("LeftToSpark");
    twins.assertSameLayout();
    twins.assertSame(
        "SELECT record_count, sort_order_id%s FROM {t}.data_files"
            .formatted(isPartitioned ? ", partition" : ""));
  }

  private static String order(RandomCommands dice) {
    List<String> columns = Primitives.TYPES.stream().map(Primitives::columnName).toList();
    return Stream.generate(() -> dice.oneOf(dice.oneIn(4) ? TRANSFORMS : columns))
        .distinct()
        .limit(dice.oneOf(1, 2, 3))
        .map(key -> key + dice.oneOf(" ASC", " DESC") + dice.oneOf(" NULLS FIRST", " NULLS LAST"))
        .collect(Collectors.joining(", "));
  }

  private static TestTable source(long seed, RandomCommands dice) {
    TestTable source = TestTable.of(SCHEMA).rowGroupRows(ROWS / 2).taskPerRowGroup().create();
    List<List<Object>> rows = new ArrayList<>();
    for (List<Object> values : new RandomValues(seed, dice.oneOf(4, 24)).rows(SCHEMA, ROWS)) {
      List<Object> row = new ArrayList<>(values);
      row.set(0, (long) rows.size());
      rows.add(row);
    }
    // One file, since the order in which Iceberg plans several is not fixed.
    source.append(rows);
    return source;
  }
}
