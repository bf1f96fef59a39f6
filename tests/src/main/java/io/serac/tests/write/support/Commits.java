package io.serac.tests.write.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.Consumer;
import java.util.function.Function;

/** The commits that one statement made to twin tables. */
public record Commits(Commit stock, Commit serac) {

  /** For a check that stock must pass too, which shows that it asks for the right thing. */
  public void each(Consumer<Commit> check) {
    assertThat(stock).as("stock's commit").satisfies(check);
    check.accept(serac);
  }

  public <T> void assertSame(Function<Commit, T> aspect) {
    assertThat(aspect.apply(serac)).isEqualTo(aspect.apply(stock));
  }
}
