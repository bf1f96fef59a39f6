package io.serac.tests.storage;

import io.serac.kit.Proxy;
import io.serac.kit.Request;
import io.serac.kit.S3Server;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import java.io.IOException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** The ways to a table in S3. Each has JDBC catalogs of its own, over one database. */
enum Route {
  FILE_IO,
  S3A,
  DIRECT;

  static final String DIRECT_IO = "spark.serac.io.direct.enabled";
  static final S3Server SERVER = start();
  static final Proxy PROXY = SERVER.proxy();

  private static final String DATABASE = "jdbc:sqlite:" + Scratch.newPath(".db");
  private static final AtomicInteger NAMES = new AtomicInteger();

  private static S3Server start() {
    try {
      return new S3Server(Scratch.newPath("-s3"));
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Creates a table with Serac off, and returns its name within any of the catalogs. */
  static String create(String definition) {
    String table = "db.t" + NAMES.incrementAndGet();
    Spark.sql(
        "CREATE TABLE " + FILE_IO.catalog(Map.of()) + "." + table + " USING iceberg " + definition);
    return table;
  }

  /** A catalog with more properties. It is made once for each set of them. */
  String catalog(Map<String, String> more) {
    Map<String, String> properties =
        new HashMap<>(this == S3A ? Map.of() : SERVER.fileIoProperties());
    if (this == S3A) {
      SERVER.hadoopProperties().forEach((key, value) -> properties.put("hadoop." + key, value));
      properties.put("hadoop.fs.s3a.retry.interval", "10ms");
      properties.put("hadoop.fs.s3a.retry.throttle.interval", "10ms");
      properties.put("hadoop.fs.s3a.retry.throttle.limit", "2");
      properties.put("hadoop.fs.s3a.attempts.maximum", "2");
      // Otherwise the first catalog's file system would serve them all.
      properties.put("hadoop.fs.s3.impl.disable.cache", Boolean.toString(!more.isEmpty()));
    } else {
      properties.putAll(Map.of("s3.retry.min-wait-ms", "5", "s3.retry.max-wait-ms", "20"));
    }
    properties.put("catalog-impl", OneCatalog.class.getName());
    properties.put("uri", DATABASE);
    properties.put("warehouse", "s3://" + S3Server.BUCKET + "/warehouse");
    properties.putAll(more);
    String name = name().toLowerCase(Locale.ROOT) + "_" + Integer.toHexString(more.hashCode());
    Spark.addCatalog(name, properties);
    return name;
  }

  Statement query(String table, String sql) {
    return query(Map.of(), table, sql);
  }

  Statement query(Map<String, String> more, String table, String sql) {
    return Statement.sql(sql.replace("{t}", catalog(more) + "." + table))
        .with(DIRECT_IO, this == DIRECT);
  }

  static boolean isSeracs(Request request) {
    return request.header("user-agent").startsWith("Serac/");
  }
}
