package io.serac.spark.internal;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;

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

  /** The core compares unscaled values, in the column's own width. */
  public static boolean isExact(BigDecimal number, int precision, int scale) {
    return number.scale() == scale && number.precision() <= precision;
  }
}
