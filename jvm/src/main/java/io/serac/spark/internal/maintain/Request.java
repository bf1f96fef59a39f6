package io.serac.spark.internal.maintain;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of one call of {@code maintain}.
 *
 * @param where chooses the files to convert and to rewrite
 * @param maxBytes the most bytes of data files to rewrite
 * @param retention how much history to keep. Without one, no file is deleted from storage
 */
public record Request(
    String table,
    boolean dryRun,
    @Nullable String where,
    long maxBytes,
    @Nullable Duration retention) {}
