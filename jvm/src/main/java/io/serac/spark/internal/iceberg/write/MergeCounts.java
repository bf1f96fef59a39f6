package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.catalyst.Forwarding;
import java.util.Map;
import java.util.Objects;

/**
 * Corrects the counts of a copy-on-write MERGE, which Spark 4.1 gives to Iceberg for the snapshot's
 * summary. Spark counts only the copied rows that went through its join. The counts are reached by
 * reflection, since earlier Spark lines lack their class.
 */
final class MergeCounts {
  private static final String COPIED = "numTargetRowsCopied";

  private MergeCounts() {}

  /** Returns a summary with {@code more} copied rows. */
  static Object withCopies(Object summary, long more) {
    // Spark gives -1 for a count that it lacks.
    Forwarding.Replacement copied =
        (arguments, original) -> {
          long joined = (Long) Objects.requireNonNull(original.call());
          return joined < 0 ? joined : joined + more;
        };
    for (Class<?> type : summary.getClass().getInterfaces()) {
      if (type.getSimpleName().equals("MergeSummary")) {
        return Forwarding.of(type, summary, Map.of(COPIED, copied));
      }
    }
    return summary;
  }
}
