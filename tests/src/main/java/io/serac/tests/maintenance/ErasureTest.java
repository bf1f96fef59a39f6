package io.serac.tests.maintenance;

import static io.serac.tests.maintenance.Procedures.options;
import static io.serac.tests.support.Rows.row;
import static io.serac.tests.support.Rows.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.Settings;
import io.serac.tests.support.TestTable;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The erasure recipe of docs/maintenance.md leaves no trace of a deleted value. */
class ErasureTest {
  /** The largest value of its column, and short enough to be a bound in full. */
  private static final String MARKER = "zoe@example.org";

  @ParameterizedTest(name = "partitioned: {0}")
  @ValueSource(booleans = {false, true})
  void valueThatWasARowAndAnEqualityKey(boolean partitioned) {
    TestTable table = people(partitioned);
    DataFile again = table.files().data(List.of(row(1, MARKER), row(1, "new@example.org")));
    table.commit(
        List.of(again),
        List.of(
            table.files().equalityDeletesBeside(again, List.of("email"), List.of(row(MARKER)))));
    List<String> others = delete(table);

    Conversion.run(table);
    rewriteFiles(table);
    Procedures.call(table, "rewrite_manifests").run();
    Procedures.expireAllButCurrent(table);

    assertThat(Traces.of(MARKER, table)).isEmpty();
    table.query("SELECT * FROM {t}").assertRows(others);
  }

  @Test
  void entryOfTheRemovedFileKeepsItsBoundsUntilManifestsAreRewritten() {
    TestTable table = people(false);
    delete(table);

    rewriteFiles(table);
    Procedures.expireAllButCurrent(table);
    assertThat(Traces.of(MARKER, table)).containsExactly("manifest");

    Procedures.call(table, "rewrite_manifests").run();
    Procedures.expireAllButCurrent(table);
    assertThat(Traces.of(MARKER, table)).isEmpty();
  }

  @Test
  void aLoneManifestMustBeRewrittenByForce() {
    TestTable table = TestTable.of("region int, email string").create();
    table.append(List.of(row(1, "other@example.org")));
    table.append(List.of(row(1, MARKER)));
    Procedures.call(table, "rewrite_manifests").run();
    table.sql("DELETE FROM {t} WHERE email = '" + MARKER + "'");
    Procedures.call(table, "rewrite_manifests").run();
    Procedures.expireAllButCurrent(table);
    assertThat(Traces.of(MARKER, table)).containsExactly("manifest");

    table.iceberg().rewriteManifests().clusterBy(file -> 0).commit();
    Procedures.expireAllButCurrent(table);

    assertThat(Traces.of(MARKER, table)).isEmpty();
  }

  private static TestTable people(boolean partitioned) {
    TestTable table =
        TestTable.of("region int, email string")
            .partitionedBy(spec -> partitioned ? spec.identity("region") : spec)
            .create();
    table.append(rows(10, i -> row(1, "earlier" + i + "@example.org")));
    table
        .query(
            "INSERT INTO {t} SELECT id % 2, if(id = 501, '"
                + MARKER
                + "', concat('p', id % 9, '@example.org')) FROM range(0, 1000, 1, 1)")
        .with(Settings.STRICT, true)
        .run();
    return table;
  }

  /** Returns the rows that are left. */
  private static List<String> delete(TestTable table) {
    List<String> others =
        table.query("SELECT * FROM {t} WHERE email != '" + MARKER + "'").runStock().rows();
    table.query("DELETE FROM {t} WHERE email = '" + MARKER + "'").runNative();
    assertThat(Traces.of(MARKER, table)).containsExactly("bytes", "dictionary", "manifest", "rows");
    return others;
  }

  private static void rewriteFiles(TestTable table) {
    String options = options("delete-file-threshold=1", "remove-dangling-deletes=true");
    Compaction.of(table, Compaction.call(table, options)).assertFileToFile();
  }
}
