package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.DeltaTwins;
import io.serac.tests.support.Failure;
import io.serac.tests.support.RandomValues;
import io.serac.tests.support.Run;
import io.serac.tests.support.Seeds;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import io.serac.tests.support.Twins;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Comet's batches feed Serac's writers. Only the Gradle task {@code testComet} runs this. */
class CometWritesTest {
  private static final String IMPORTED = "seracRowsFromComet";
  private static final String JOIN = "SELECT a.* FROM %1$s a JOIN %1$s b ON a.id = b.id + 1";
  private static final int ROWS = 500;
  private static final Schema SCHEMA =
      SparkSchemaUtil.convert(
          StructType.fromDDL(
              """
              id bigint, flag boolean, i int, f float, d double, short decimal(12, 3), wide decimal(30, 2),
              day date, at timestamp, local timestamp_ntz, text string, bytes binary,
              n struct<a: int, l: array<string>>, m map<string, struct<b: boolean>>, l array<array<double>>
              """));

  private TestTable source;

  static LongStream seeds() {
    return Seeds.of(4);
  }

  private String joinOfRandomRows(long seed) {
    source = TestTable.of(SCHEMA).create();
    List<List<Object>> rows = new ArrayList<>();
    for (List<Object> values : new RandomValues(seed, seed % 3 == 0 ? 4 : 400).rows(SCHEMA, ROWS)) {
      rows.add(new ArrayList<>(values));
      rows.get(rows.size() - 1).set(0, (long) rows.size());
    }
    source.append(rows);
    return JOIN.formatted(source.name());
  }

  @AfterEach
  void nothingIsStillHeld() throws ReflectiveOperationException {
    CometTest.assertNothingIsHeld(source);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void aJoinOfEveryTypeStaysInBatches(long seed) {
    String join = joinOfRandomRows(seed);
    Random dice = new Random(seed * 7919);
    boolean isAdaptive = seed % 4 < 2;
    int broadcastBytes = dice.nextBoolean() ? -1 : 10_000_000;
    int batchRows = dice.nextBoolean() ? 37 : 8192;
    Twins twins =
        Twins.of(
            () ->
                TestTable.of(SCHEMA)
                    .partitionedBy(spec -> seed % 2 == 0 ? spec : spec.bucket("text", 3))
                    .create());

    Run run =
        twins.change(
            table ->
                table
                    .query("INSERT INTO {t} " + join)
                    .with(Settings.STOCK_VECTORIZATION, table != twins.stock())
                    .with(Settings.ADAPTIVE, isAdaptive)
                    .with(Settings.BROADCAST_THRESHOLD, broadcastBytes)
                    .with("spark.comet.batchSize", batchRows));

    assertThat(run.total(IMPORTED)).as(run.nodes().get(0).toString()).isEqualTo(ROWS - 1);
    assertThat(run.total("seracColumnarRows")).isEqualTo(ROWS - 1);
    twins.assertSame("SELECT * FROM {t}");
  }

  @Test
  void aDeltaTableIsFilledFromAJoinOfNarrowTypes() {
    joinOfRandomRows(1);
    DeltaTwins twins =
        DeltaTwins.create("id bigint, tiny tinyint, small smallint, text string", "");

    Run run =
        twins.write(
            "INSERT INTO {t} SELECT a.id, tinyint(-a.id %% 99), smallint(b.id), b.text FROM %1$s a JOIN %1$s b ON a.id = b.id + 1"
                .formatted(source.name()));

    assertThat(run.total(IMPORTED)).isEqualTo(ROWS - 1);
    twins.assertSame("SELECT * FROM {t}");
  }

  @Test
  void aTableIsCreatedFromAJoin() {
    String join = joinOfRandomRows(3);
    String created = source.name() + "_joined";

    Run run = Statement.sql("CREATE TABLE " + created + " USING iceberg AS " + join).run();

    assertThat(run.total(IMPORTED)).isEqualTo(ROWS - 1);
    Statement.sql("SELECT * FROM " + created).assertSameAs(Statement.sql(join));
  }

  @Test
  void aFailureInCometCommitsNothing() {
    String join = joinOfRandomRows(2);
    TestTable target = TestTable.of(SCHEMA).create();

    Failure failure =
        target
            .query("INSERT INTO {t} " + join + " WHERE a.id / (b.id - 400) != 0")
            .with("spark.comet.batchSize", 37)
            .with(Settings.BATCH_SIZE, 37)
            .failure();

    assertThat(failure.messages()).contains("DIVIDE_BY_ZERO");
    assertThat(target.query("SELECT * FROM {t}").runStock().rows()).isEmpty();
  }
}
