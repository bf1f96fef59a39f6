package io.serac.bench;

import io.serac.kit.Proxy;
import io.serac.kit.S3Server;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Where the tables are: in a local folder, or in an S3 server that answers each request late. */
final class Store {
  /** The three routes to S3 lead to the same tables. */
  enum Route {
    LOCAL,
    /** Iceberg's S3FileIO. */
    S3,
    S3A,
    /** S3FileIO for stock, and the direct path for Serac. */
    DIRECT
  }

  private static final Duration LATENCY = Duration.ofMillis(30);

  private final Path folder;
  private final Map<String, String> catalog = new HashMap<>();
  private final @Nullable Proxy proxy;
  private final boolean isDirect;

  Store(Route route, double scale) {
    Path root =
        Path.of(Objects.requireNonNullElse(System.getenv("SERAC_BENCH_DATA"), "build/bench-data"))
            .toAbsolutePath();
    String name = "scale-" + BigDecimal.valueOf(scale).stripTrailingZeros().toPlainString();
    this.folder = root.resolve(name);
    this.isDirect = route == Route.DIRECT;
    if (route == Route.LOCAL) {
      catalog.putAll(Map.of("type", "hadoop", "warehouse", folder.toString()));
      proxy = null;
      return;
    }
    S3Server server = start(root.resolve("s3"));
    proxy = server.proxy();
    catalog.put("type", "jdbc");
    catalog.put("jdbc.schema-version", "V1");
    catalog.put("uri", "jdbc:sqlite:" + root.resolve("s3-" + name + ".db"));
    catalog.put("warehouse", "s3://" + S3Server.BUCKET + "/" + name);
    if (route == Route.S3A) {
      server.hadoopProperties().forEach((key, value) -> catalog.put("hadoop." + key, value));
    } else {
      catalog.putAll(server.fileIoProperties());
    }
  }

  private static S3Server start(Path objects) {
    try {
      return new S3Server(objects);
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException("Cannot start the S3 server", e);
    }
  }

  /** The local folder of this scale, which holds the Delta table on any route. */
  Path folder() {
    return folder;
  }

  void configure(SparkSession.Builder session) {
    catalog.forEach((key, value) -> session.config("spark.sql.catalog.bench." + key, value));
    session.config("spark.serac.io.direct.enabled", isDirect);
  }

  /** Only timed work meets the latency. */
  Timing time(Runnable work) {
    if (proxy == null) {
      return Timing.of(work);
    }
    proxy.takeRequests();
    proxy.takeBytes();
    proxy.delayEachRequest(LATENCY);
    Timing timing = Timing.of(work);
    proxy.delayEachRequest(Duration.ZERO);
    return new Timing(
        timing.seconds(),
        timing.cpuSeconds(),
        proxy.takeRequests().size(),
        proxy.takeBytes() / 1e6);
  }
}
