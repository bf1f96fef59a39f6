package io.serac.spark.internal.fallback;

import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Handles a scan or a write that is found during planning to need the stock code. It logs the
 * reason and builds the label that shows it in {@code EXPLAIN}.
 */
public final class PlanFallback {
  private static final Pattern LABEL = Pattern.compile("\\[NotAccelerated: (.*?)] ");
  private static final Logger LOG = LoggerFactory.getLogger(PlanFallback.class);

  private PlanFallback() {}

  /**
   * Returns the native plan, or the stock plan if the work is unsupported and the settings allow a
   * fallback. {@code stockPlan} receives the reason.
   */
  public static <T> T attempt(
      Settings settings,
      Supplier<String> work,
      Supplier<T> nativePlan,
      Function<String, T> stockPlan) {
    UnsupportedException refusal;
    try {
      return nativePlan.get();
    } catch (UnsupportedException e) {
      refusal = e;
    } catch (LinkageError | ClassCastException e) {
      refusal = UnsupportedException.changedBuild("Spark, Iceberg or Delta", e.toString());
    }
    settings.allowFallback(work.get(), refusal);
    log(work.get(), refusal.reason());
    return stockPlan.apply(refusal.reason());
  }

  public static void log(String work, String reason) {
    LOG.info("{} stays on stock: {}", work, reason);
  }

  /** How {@code EXPLAIN} shows the reason. */
  public static String label(String reason) {
    return "[NotAccelerated: " + reason + "]";
  }

  /** Extracts the reasons from the {@code NotAccelerated} labels in a plan node's description. */
  public static Stream<String> reasonsIn(String description) {
    return LABEL.matcher(description).results().map(label -> label.group(1));
  }
}
