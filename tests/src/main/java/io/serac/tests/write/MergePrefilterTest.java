package io.serac.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.TestTable;
import io.serac.tests.write.support.Commands;
import io.serac.tests.write.support.Commits;
import io.serac.tests.write.support.TwinTables;
import java.util.List;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A MERGE into a large table filters it by the source's keys, but only where that is safe. */
class MergePrefilterTest {
  private static final String PREFILTER = "might_contain";
  private static final String SOURCE = "merge_source";
  private static final String UPSERT =
      " WHEN MATCHED THEN UPDATE SET data = s.data WHEN NOT MATCHED THEN INSERT *";

  private static TwinTables twins;

  @BeforeAll
  static void createTables() {
    twins =
        TwinTables.of(
                TestTable.of("id bigint, f double, data string")
                    .property(TableProperties.PARQUET_COMPRESSION, "uncompressed"))
            .prepare("INSERT INTO {t} SELECT nullif(id, 7), id, md5(string(id)) FROM range(700000)")
            .comparedByDigest();
    Spark.sql(
        "CACHE TABLE "
            + SOURCE
            + " AS SELECT nullif(id, 0) id, double(id) f, 'new' data FROM range(0, 800000, 1000)");
  }

  @AfterAll
  static void dropSource() {
    Spark.sql("DROP VIEW " + SOURCE);
  }

  private static String merge(String source, String key) {
    return "MERGE INTO {t} t USING %1$s s ON t.%2$s = s.%2$s".formatted(source, key) + UPSERT;
  }

  private static void assertFiltered(String command) {
    assertThat(Commands.explain(twins.serac(), command)).contains(PREFILTER);
    twins.write(command);
  }

  @Test
  void aCachedSourceWithANullKey() {
    twins.with(Settings.ADAPTIVE, true);

    assertFiltered(merge(SOURCE, "id"));
  }

  @Test
  void anIcebergSourceWithoutAdaptiveExecution() {
    TestTable source = TestTable.of("id bigint, f double, data string").create();
    source.sql("INSERT INTO {t} SELECT id + 1, f, 'other' FROM " + SOURCE);
    twins.with(Settings.ADAPTIVE, false);

    assertFiltered(merge(source.name(), "id"));
  }

  @Test
  void anEmptySource() {
    Commits commits = twins.run(merge("(SELECT * FROM " + SOURCE + " WHERE f < 0)", "id"));

    assertThat(commits.serac().filesOnDisk()).isEmpty();
  }

  static List<String> unsafeMerges() {
    return List.of(
        merge("(SELECT * FROM " + SOURCE + " WHERE rand() < 0.5)", "id"),
        merge(SOURCE, "f"),
        merge(SOURCE, "id") + " WHEN NOT MATCHED BY SOURCE THEN DELETE");
  }

  @ParameterizedTest
  @MethodSource("unsafeMerges")
  void noFilterWhereItCouldLoseARow(String command) {
    assertThat(Commands.explain(twins.serac(), command))
        .contains("[Serac]")
        .doesNotContain(PREFILTER);
  }
}
