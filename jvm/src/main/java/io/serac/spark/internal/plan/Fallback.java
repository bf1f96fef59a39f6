package io.serac.spark.internal.plan;

import io.serac.spark.internal.bridge.UnsupportedException;
import java.util.function.Function;
import java.util.function.Supplier;

/** The two ways in which planning finds that work must stay on stock. */
final class Fallback {
  private Fallback() {}

  static <T> T attempt(Supplier<T> nativePlan, Function<String, T> stockPlanForReason) {
    try {
      return nativePlan.get();
    } catch (UnsupportedException e) {
      return stockPlanForReason.apply(e.reason());
    } catch (LinkageError e) {
      return stockPlanForReason.apply(
          "this build of Spark or Iceberg is not supported, or Iceberg's jar is not on the same"
              + " class path as this plugin's: "
              + e);
    }
  }
}
