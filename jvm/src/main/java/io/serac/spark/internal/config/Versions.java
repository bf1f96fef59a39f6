package io.serac.spark.internal.config;

import io.serac.spark.internal.catalyst.SparkLine;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.error.UnsupportedException.Cause;
import java.util.List;

/**
 * Checks that Spark, Scala, Iceberg and Delta are versions that this jar was tested with. Serac
 * relies on their internals, whose behavior can change in a release even if their names do not.
 */
public final class Versions {
  private Versions() {}

  /** Tells whether this jar fits the Spark that runs, and warns if it does not. */
  public static boolean fitsSpark() {
    String spark = org.apache.spark.package$.MODULE$.SPARK_VERSION();
    String language = scala.util.Properties.versionNumberString();
    if (isAmong(spark, List.of(SparkLine.SPARK)) && isAmong(language, List.of(SparkLine.SCALA))) {
      return true;
    }
    Warnings.once(
        "Serac is off: its jar is for Spark %s with Scala %s, and this is Spark %s with Scala %s. Use the jar whose name has those versions, if there is one"
            .formatted(SparkLine.SPARK, SparkLine.SCALA, spark, language));
    return false;
  }

  /** Whether this jar is for a Spark line that is older than {@code line}, such as "4.1". */
  public static boolean isSparkBefore(String line) {
    return SparkLine.SPARK.compareTo(line) < 0;
  }

  public static void requireIceberg(String version, Settings settings) {
    require("Iceberg", version, SparkLine.ICEBERG, settings);
  }

  public static void requireDelta(String version, Settings settings) {
    require("Delta", version, SparkLine.DELTA, settings);
  }

  private static void require(
      String product, String version, List<String> tested, Settings settings) {
    if (!settings.untestedVersions() && !isAmong(version, tested)) {
      throw new UnsupportedException(
          Cause.INSTALLATION,
          "%s %s is untested: use one of %s, or set %s=true"
              .formatted(
                  product, version, String.join(", ", tested), Setting.UNTESTED_VERSIONS.key()));
    }
  }

  /**
   * Whether {@code version} belongs to one of the minor releases. The patch number and any vendor
   * suffix are ignored.
   */
  private static boolean isAmong(String version, List<String> minors) {
    return minors.stream().anyMatch(minor -> version.startsWith(minor + "."));
  }
}
