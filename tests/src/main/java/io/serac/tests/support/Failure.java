package io.serac.tests.support;

import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a statement threw. */
public record Failure(Throwable thrown) {

  /** The exception and its causes, outermost first. */
  public List<Throwable> chain() {
    return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause).toList();
  }

  /**
   * The type and message of each exception in the chain, without the stack frames that Spark copies
   * into its messages, so that a match on a word cannot come from a method's name.
   */
  public String messages() {
    return chain().stream()
        .flatMap(cause -> cause.toString().lines())
        .filter(line -> !line.startsWith("\tat "))
        .collect(Collectors.joining("\n"));
  }
}
