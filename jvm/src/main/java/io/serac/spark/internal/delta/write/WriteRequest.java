package io.serac.spark.internal.delta.write;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.delta.DeltaOptions;
import org.apache.spark.sql.delta.constraints.Constraint;
import org.apache.spark.sql.execution.QueryExecution;
import scala.Option;

/**
 * What a command asks its transaction to write.
 *
 * @param isOptimize whether the rows are those of a compaction, which are all in one partition
 * @param constraints those that the command adds to the table's own
 */
record WriteRequest(
    Dataset<?> rows,
    Option<DeltaOptions> options,
    boolean isOptimize,
    List<Constraint> constraints) {

  /** Whether the rows are a batch of a stream. */
  boolean isStream() {
    return isStream(rows.queryExecution());
  }

  static boolean isStream(QueryExecution query) {
    return query.getClass().getSimpleName().equals("IncrementalExecution");
  }

  /** An option of the DataFrame writer. */
  Optional<String> option(String key) {
    return options.isEmpty()
        ? Optional.empty()
        : Optional.ofNullable(options.get().options().get(key).getOrElse(() -> null));
  }
}
