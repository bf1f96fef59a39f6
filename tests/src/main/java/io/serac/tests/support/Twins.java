package io.serac.tests.support;

import static io.serac.tests.support.RowsAssert.assertSameRows;

import java.util.function.Function;
import java.util.function.Supplier;

/** Two equal tables, of which one is changed with Serac off and the other with Serac on. */
public record Twins(TestTable stock, TestTable serac) {

  public static Twins of(Supplier<TestTable> fixture) {
    return new Twins(fixture.get(), fixture.get());
  }

  /** Runs a command on both tables, and returns the run that is proven to have been native. */
  public Run change(Function<TestTable, Statement> command) {
    command.apply(stock).runStock();
    return command.apply(serac).runNative();
  }

  /** Checks that stock reads the same from both tables. */
  public void assertSame(String query) {
    assertSameRows(
        serac.query(query),
        serac.query(query).runStock().rows(),
        stock.query(query).runStock().rows());
  }
}
