package io.serac.bench;

import java.util.Locale;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;

/** The engines that a benchmark can run on. */
public enum Engine {
  STOCK,
  SERAC,
  /** Apache DataFusion Comet, in a JVM of its own. */
  COMET,
  /** Serac's scans below Comet's operators, in Comet's JVM. */
  BOTH;

  String title() {
    return StringUtils.capitalize(name().toLowerCase(Locale.ROOT));
  }

  boolean hasSerac() {
    return this == SERAC || this == BOTH;
  }

  boolean hasComet() {
    return this == COMET || this == BOTH;
  }

  /** Makes this engine run the session's next statements. */
  void select(SparkSession spark) {
    spark.conf().set("spark.serac.enabled", hasSerac());
    spark.conf().set("spark.serac.strict", hasSerac());
    spark.conf().set("spark.comet.enabled", hasComet());
    // Without this, Comet leaves all operators above Delta's scans to Spark.
    spark.conf().set("spark.comet.convert.parquet.enabled", this == COMET);
  }

  /** Fails unless this engine read every split, going by the values of Serac's two metrics. */
  void requireRan(String what, long seracSplits, long seracStockSplits) {
    if ((seracSplits > 0) != hasSerac() || seracStockSplits > 0) {
      throw new IllegalStateException(
          "%s should have run on %s, but Serac read %d splits and handed %d back"
              .formatted(what, this, seracSplits, seracStockSplits));
    }
  }

  /** Fails unless this engine wrote the files, going by one of the metrics of Serac's writers. */
  void requireWrote(String what, String metric, long value) {
    if ((value > 0) != hasSerac()) {
      throw new IllegalStateException(
          "%s should have been written by %s, but %s is %d".formatted(what, this, metric, value));
    }
  }
}
