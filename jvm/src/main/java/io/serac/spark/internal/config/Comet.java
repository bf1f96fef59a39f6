package io.serac.spark.internal.config;

import io.serac.spark.internal.catalyst.SparkLine;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;

/** What Serac knows of Apache DataFusion Comet without loading a class that depends on it. */
public final class Comet {
  public static final String EXTENSION = "org.apache.comet.CometSparkSessionExtensions";

  private Comet() {}

  public static boolean isOn(SparkSession session) {
    return extensions(session).contains(EXTENSION) && isSet(session, "spark.comet.enabled");
  }

  /** Whether Comet's operators may run over Serac's scans. */
  public static boolean takesBatches(SparkSession session) {
    return shouldTakeBatches(session) && obstacle(session).isEmpty();
  }

  /**
   * Whether a broadcast join cannot give its keys to a scan. Without adaptive execution, Comet
   * would not convert a join that has a node of Serac's above its broadcast.
   */
  public static boolean hidesBroadcastKeys(SparkSession session) {
    return takesBatches(session) && !session.sessionState().conf().adaptiveExecutionEnabled();
  }

  /**
   * Whether Iceberg's scans are left to Comet. A query would lose more with its joins than it gains
   * by a scan whose batches Comet cannot take.
   */
  static boolean getsTheScans(SparkSession session) {
    Optional<String> obstacle = shouldTakeBatches(session) ? obstacle(session) : Optional.empty();
    obstacle.ifPresent(
        reason ->
            Warnings.once(
                "Serac cannot hand its batches to Comet, since "
                    + reason
                    + ". It leaves Iceberg's scans to Comet, unless "
                    + Setting.COMET.key()
                    + " is false"));
    return obstacle.isPresent();
  }

  private static boolean shouldTakeBatches(SparkSession session) {
    return isOn(session) && isSet(session, "spark.comet.exec.enabled") && Setting.COMET.in(session);
  }

  private static Optional<String> obstacle(SparkSession session) {
    String extensions = extensions(session);
    if (SparkLine.COMET.stream()
        .noneMatch(release -> Installed.VERSION.startsWith(release + "."))) {
      return Optional.of(
          "Comet "
              + Installed.VERSION
              + " is not among those that this jar was tested with: "
              + SparkLine.COMET);
    } else if (extensions.indexOf(EXTENSION) < extensions.indexOf("io.serac.")) {
      return Optional.of("spark.sql.extensions lists Comet before Serac");
    }
    return Optional.empty();
  }

  /** A session's own value may lack the extensions that plugins added. */
  private static String extensions(SparkSession session) {
    return session.sparkContext().conf().get("spark.sql.extensions", "");
  }

  private static boolean isSet(SparkSession session, String flag) {
    return Boolean.parseBoolean(session.conf().get(flag, "true"));
  }

  /** Holds the version, which is looked up only once Comet is known to be there. */
  private static final class Installed {
    static final String VERSION = version();

    private static String version() {
      try {
        return (String)
            Class.forName("org.apache.comet.package").getMethod("COMET_VERSION").invoke(null);
      } catch (ReflectiveOperationException | LinkageError e) {
        return "of an unknown version";
      }
    }
  }
}
