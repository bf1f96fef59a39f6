package io.serac.tests.support;

import static io.serac.tests.support.RowsAssert.assertSameRows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A statement with its session settings, to run with Serac off and on.
 *
 * <p>Every assertion on rows runs Serac in strict mode, proves from the executed plan that each
 * split was read natively, and returns that run for further checks.
 */
public final class Statement {
  private final String text;
  private final Supplier<Dataset<Row>> dataset;
  private final Map<String, String> settings;
  private final boolean mustRead;

  private Statement(
      String text, Supplier<Dataset<Row>> dataset, Map<String, String> settings, boolean mustRead) {
    this.text = text;
    this.dataset = dataset;
    this.settings = settings;
    this.mustRead = mustRead;
  }

  public static Statement sql(String text) {
    return of(text, () -> Spark.session().sql(text));
  }

  /** For what SQL cannot say. The supplier is called anew for each run. */
  public static Statement of(String description, Supplier<Dataset<Row>> dataset) {
    return new Statement(description, dataset, Map.of(), true);
  }

  public Statement with(String setting, Object value) {
    Map<String, String> changed = new TreeMap<>(settings);
    changed.put(setting, value.toString());
    return new Statement(text, dataset, changed, mustRead);
  }

  /** Accepts native scans that have no split to read, as when planning prunes every file. */
  public Statement mayReadNothing() {
    return new Statement(text, dataset, settings, false);
  }

  public Run assertSameAsStock() {
    return assertSameAs(this);
  }

  /** For inputs on which stock's vectorized reader is wrong or throws. */
  public Run assertSameAsRowReader() {
    return assertSameAs(with(Settings.STOCK_VECTORIZATION, false));
  }

  /** Compares with another statement, which runs with Serac off. */
  public Run assertSameAs(Statement oracle) {
    return assertRows(oracle.runStock().rows());
  }

  /** Compares with rows written as {@link RowText} prints them, in any order. */
  public Run assertRows(String... expected) {
    return assertRows(List.of(expected));
  }

  public Run assertRows(List<String> expected) {
    Run run = runNative();
    assertSameRows(this, run.rows(), expected);
    return run;
  }

  /** Checks that the scan stays on stock, says why, gives stock's rows, and fails if strict. */
  public void assertFallsBack(String reason) {
    Run run = with(Settings.ENABLED, true).with(Settings.STRICT, false).run();
    assertThat(run.nativeScans()).as("native scans of %s", this).isEmpty();
    assertThat(run.plan())
        .doesNotContain("Serac")
        .containsPattern("NotAccelerated: .*(?i)" + reason);
    assertThat(run.rows()).as("rows of %s", this).isNotEmpty();
    assertSameRows(this, run.rows(), runStock().rows());
    assertThat(failure().messages()).contains(Settings.STRICT).containsIgnoringCase(reason);
  }

  /** Checks that executors leave some splits to stock, with stock's rows, and say why if strict. */
  public Run assertSplitsFallBack(String reason) {
    Run run = with(Settings.ENABLED, true).with(Settings.STRICT, false).run();
    assertThat(run.metric(Metrics.STOCK_SPLITS))
        .as("splits left to stock by %s", this)
        .isPositive();
    assertThat(run.rows()).as("rows of %s", this).isNotEmpty();
    assertSameRows(this, run.rows(), runStock().rows());
    assertThat(failure().messages()).contains(Settings.STRICT).containsIgnoringCase(reason);
    return run;
  }

  /** Checks that Serac has no part in the statement, and that strict mode does not mind. */
  public void assertLeftAlone() {
    Run run = strict().run();
    assertThat(run.plan()).doesNotContain("Serac", "NotAccelerated");
    assertThat(run.rows()).as("rows of %s", this).isNotEmpty();
    assertSameRows(this, run.rows(), runStock().rows());
  }

  /** Runs in strict mode, expecting an error, and waits for its tasks to end. */
  public Failure failure() {
    Throwable thrown = catchThrowable(() -> strict().run());
    assertThat(thrown).as("the failure of %s", this).isNotNull();
    Spark.awaitTasks();
    return new Failure(thrown);
  }

  public Run runStock() {
    // Stock caches equality deletes in the column order of whichever query read them first.
    Run run =
        with(Settings.ENABLED, false)
            .with(Settings.COMET, false)
            .with(Settings.STOCK_DELETE_CACHE, false)
            .run();
    assertThat(run.nativeScans()).as("native scans with Serac off, of %s", this).isEmpty();
    return run;
  }

  public Run runNative() {
    Run run = strict().run();
    assertThat(run.nativeScans().size())
        .as("native scans of %s%n%s", this, run.plan())
        .isPositive()
        .isEqualTo(run.scans().size());
    assertThat(run.metric(Metrics.STOCK_SPLITS)).as("splits left to stock by %s", this).isZero();
    if (mustRead) {
      assertThat(run.metric(Metrics.SPLITS)).as("native splits of %s", this).isPositive();
    }
    return run;
  }

  /** Runs under this statement's own settings, and checks nothing. */
  public Run run() {
    return Spark.with(settings, () -> Run.of(dataset));
  }

  private Statement strict() {
    return with(Settings.ENABLED, true).with(Settings.STRICT, true);
  }

  @Override
  public String toString() {
    return settings.isEmpty() ? text : text + " with " + settings;
  }
}
