package io.serac.spark.internal.read;

import io.serac.spark.internal.bridge.FileSource;
import io.serac.spark.internal.bridge.NativeReader;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.fallback.Report;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.FilterSpec;
import io.serac.spark.internal.spec.ScanSpec;
import java.io.Serializable;
import org.apache.spark.sql.types.StructType;

/**
 * What the driver sends to each task of a native scan.
 *
 * @param filter applies unless a {@link TaskFilter} replaces it
 * @param schema the Spark types of the spec's fields
 * @param report counts the splits that a task leaves to stock
 */
public record ScanRequest(
    Encoded<ScanSpec> spec,
    Encoded<FilterSpec> filter,
    StructType schema,
    Settings settings,
    Report report)
    implements Serializable {

  /** Starts a native reader that gets its bytes from {@code files}. */
  public NativeReader open(FileSource files) {
    return new NativeReader(spec, TaskFilter.orElse(filter), schema, files, settings.memoryMax());
  }
}
