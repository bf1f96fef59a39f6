package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.serac.tests.support.Numbers;
import io.serac.tests.support.Spark;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.Feed;
import io.serac.tests.write.support.TwinTables;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What only Spark 4 can write. */
class Spark4WritesTest {
  private static final String VARIANTS =
      """
      SELECT id, parse_json(array('null', '1.50', '"text"', '[1, [true]]', '{"a": {"b": -0.5}}',
          concat('{"k', id, '": ', id, '}'), null)[int(id % 7)]) v
      FROM range(0, 700, 1, 1)
      """;

  @ParameterizedTest
  @EnumSource
  void variants(Feed feed) {
    TestTable source =
        TestTable.of(
                "id bigint, v variant, s struct<v: variant>, l array<variant>, m map<string,"
                    + " variant>")
            .oneTask()
            .create();
    source.sql(
        "INSERT INTO {t} SELECT id, v, struct(v), array(v, v), map('k', v) FROM ("
            + VARIANTS
            + ")");

    TypesTest.assertWrittenAsByStock(source, feed);
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void variantsThroughAnUpdate(String mode) {
    TwinTables.of(TestTable.of("id bigint, v variant").rowLevelMode(mode))
        .prepare("INSERT INTO {t} " + VARIANTS)
        .write("UPDATE {t} SET id = -id WHERE id % 3 = 0");
  }

  @Test
  void aColumnOfUnknownTypeIsNotStored() {
    TwinTables twins = TwinTables.of(Numbers.table());
    twins.each(
        table ->
            table
                .iceberg()
                .updateSchema()
                .addColumn("nothing", Types.UnknownType.get())
                .moveFirst("nothing")
                .commit());

    twins
        .write("INSERT INTO {t} SELECT null, id, 'x' FROM range(0, 10, 1, 1)")
        .assertSame(commit -> commit.parquet().schema());
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void mergeMetricsReachTheSummary(String mode) {
    assumeFalse(Spark.session().version().startsWith("4.0"), "Spark 4.0 gives a write no metrics");
    TwinTables twins = TwinTables.ofNumbers(Numbers.table().rowLevelMode(mode), 1, 100);

    Commits commits =
        twins.write(
            "MERGE INTO {t} t USING ("
                + TwinTables.numbers(90, 103)
                + ") s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT"
                + " *");

    commits.each(
        commit ->
            assertThat(commit.snapshot().summary())
                .containsEntry("spark.merge-into.num-target-rows-updated", "10")
                .containsEntry("spark.merge-into.num-target-rows-inserted", "3"));
  }
}
