package io.serac.spark.internal;

import com.fasterxml.jackson.databind.JsonNode;

/**
 * What the filters of both table formats share, on their way to the native {@code filter} module.
 */
public final class Filters {
  public static final JsonNode ANY_ROW = Json.variant("and", Json.array());

  /** A part below this passes every row. */
  public static final int MAX_DEPTH = 64;

  private Filters() {}

  /** The replacement character may stand for any bytes that were not UTF-8. */
  public static boolean isExact(CharSequence text) {
    return text.chars().noneMatch(c -> c == 0xFFFD);
  }
}
