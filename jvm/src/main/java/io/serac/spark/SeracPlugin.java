package io.serac.spark;

import io.serac.spark.internal.config.Comet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/**
 * Switches Serac on: {@code spark.plugins=io.serac.spark.SeracPlugin}. It adds {@link
 * SeracExtensions} to the user's own {@code spark.sql.extensions}.
 */
public final class SeracPlugin implements SparkPlugin {
  private static final String EXTENSIONS = "spark.sql.extensions";

  /** Called by Spark. */
  public SeracPlugin() {}

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      @Override
      public Map<String, String> init(SparkContext context, PluginContext pluginContext) {
        // getConf() returns a copy, so a change to it would have no effect.
        addExtension(context.conf());
        return Map.of();
      }
    };
  }

  @Override
  public @Nullable ExecutorPlugin executorPlugin() {
    return null;
  }

  private static void addExtension(SparkConf conf) {
    String ours = SeracExtensions.class.getName();
    List<String> listed =
        Arrays.stream(conf.get(EXTENSIONS, "").split(","))
            .map(String::trim)
            .filter(name -> !name.isEmpty())
            .collect(Collectors.toCollection(ArrayList::new));
    int comet = listed.indexOf(Comet.EXTENSION);
    if (comet >= 0 && !listed.subList(0, comet).contains(ours)) {
      // Comet's rules must see the plan after Serac's have marked its scans.
      listed.remove(ours);
      listed.add(comet, ours);
    } else if (!listed.contains(ours)) {
      listed.add(ours);
    }
    conf.set(EXTENSIONS, String.join(",", listed));
  }
}
