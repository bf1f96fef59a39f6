package io.serac.spark.internal.maintain;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/** When maintenance pays. Each rule must fail for what the maintenance itself leaves behind. */
public final class Thresholds {
  /** The share of deleted rows at which a file is rewritten, which is Iceberg's default too. */
  public static final double MANY_DELETED = 0.3;

  /** Files or manifests are joined only if there are this many too many. */
  public static final int MANY_FILES = 5;

  /** A file is rewritten if each read of it must also open this many delete files. */
  public static final int MANY_DELETE_FILES = 10;

  /**
   * A file is small below this fraction of the target size. It is far below Iceberg's own three
   * quarters, since small files often shrink to half when they are joined.
   */
  public static final int SMALL_DIVISOR = 4;

  private Thresholds() {}

  public static String reasonToRewrite(long smallFiles, long wornFiles) {
    return Stream.of(
            smallFiles == 0 ? "" : smallFiles + " small files",
            wornFiles == 0 ? "" : wornFiles + " files with many deletes")
        .filter(part -> !part.isEmpty())
        .collect(Collectors.joining(", and "));
  }
}
