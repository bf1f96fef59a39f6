package io.serac.tests.storage;

import static io.serac.tests.storage.Route.PROXY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.serac.kit.Proxy.Fault;
import io.serac.kit.Request;
import io.serac.kit.S3Server;
import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Failure;
import io.serac.tests.support.Leaks;
import io.serac.tests.support.Logs;
import io.serac.tests.support.Metrics;
import io.serac.tests.support.Run;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Settings;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TaskBytes;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Reads and writes by each route to S3 give stock's rows, or fail and change nothing. */
class S3Test {
  private static final String CHECKSUM = "SELECT count(*), bit_xor(xxhash64(*)) FROM {t}";
  private static final String MERGE_ON_READ =
      "TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read',"
          + " 'write.update.mode' = 'merge-on-read', 'write.parquet.compression-codec' ="
          + " 'uncompressed')";
  private static final Map<String, String> SMALL_PARTS =
      Map.of("s3.multipart.part-size-bytes", Integer.toString(5 << 20));

  /** One file of some megabytes. */
  private static final String LARGE = filled(rows(60_000, 1));

  private static final String SMALL_FILES = filled(rows(4000, 40));

  private static final Map<String, List<String>> UNCHANGING = new HashMap<>();

  private static String rows(int count, int files) {
    return "SELECT id, sha2(string(id), 256) AS text, id %% 7 AS kind FROM range(0, %d, 1, %d)"
        .formatted(count, files);
  }

  private static String filled(String rows) {
    String table = Route.create(MERGE_ON_READ + " AS " + rows);
    Route.FILE_IO.query(table, "DELETE FROM {t} WHERE id % 10 = 0").runStock();
    return table;
  }

  private static List<String> stockChecksum(String table) {
    Function<String, List<String>> read =
        name -> Route.FILE_IO.query(name, CHECKSUM).runStock().rows();
    return List.of(LARGE, SMALL_FILES).contains(table)
        ? UNCHANGING.computeIfAbsent(table, read)
        : read.apply(table);
  }

  private static List<Request> dataRequests() {
    return PROXY.takeRequests().stream().filter(Request::isOfData).toList();
  }

  private static Run write(Statement command) {
    return command.with(Settings.STRICT, true).run();
  }

  @AfterEach
  void mendTheStore() {
    PROXY.spoil(request -> Fault.NONE);
    PROXY.delayEachRequest(Duration.ZERO);
    Leaks.assertNone(Scratch.newPath("-nothing"));
  }

  @ParameterizedTest
  @EnumSource
  void reads(Route route) {
    for (String table : List.of(LARGE, SMALL_FILES)) {
      List<String> expected = stockChecksum(table);
      PROXY.takeRequests();

      Run run = route.query(table, CHECKSUM).assertRows(expected);

      assertThat(dataRequests())
          .isNotEmpty()
          .allMatch(request -> Route.isSeracs(request) == (route == Route.DIRECT));
      assertThat(run.metric(Metrics.IO_WAIT)).isPositive();
      route.query(table, "SELECT * FROM {t} WHERE id = 3001 AND kind = 5").assertSameAsStock();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aTasksInputCountsWhatOtherThreadsRead(Route route) {
    List<String> expected = stockChecksum(LARGE);
    TaskBytes tasks = new TaskBytes();

    Run run = tasks.during(() -> route.query(LARGE, CHECKSUM).assertRows(expected));

    long bytes = run.metric(Metrics.BYTES_READ);
    assertThat(tasks.read()).isBetween(bytes, bytes * 11 / 10);
  }

  @ParameterizedTest
  @EnumSource
  void rangesAndTheNextFilesAreFetchedSideBySide(Route route) {
    for (String table : List.of(LARGE, SMALL_FILES)) {
      List<String> expected = stockChecksum(table);
      AtomicInteger waiting = new AtomicInteger();
      AtomicInteger most = new AtomicInteger();
      PROXY.spoil(
          request -> {
            most.accumulateAndGet(waiting.incrementAndGet(), Math::max);
            LockSupport.parkNanos(request.isOfData() ? 100_000_000 : 0);
            waiting.decrementAndGet();
            return Fault.NONE;
          });

      Run run =
          route
              .query(table, CHECKSUM)
              .with(Settings.MAX_MEMORY, table.equals(LARGE) ? "16m" : "200m")
              .assertRows(expected);

      PROXY.spoil(request -> Fault.NONE);
      assertThat(most.get()).as("requests at once").isGreaterThan(Math.min(2, run.tasks()));
    }
  }

  @Test
  void deltasNextFilesAreFetchedSideBySideToo() {
    // Delta reaches some files with the application's settings, and not the session's.
    Route.SERVER.hadoopProperties().entrySet().stream()
        .filter(setting -> setting.getKey().startsWith("fs.s3a."))
        .forEach(
            setting ->
                Spark.session()
                    .sparkContext()
                    .hadoopConfiguration()
                    .set(setting.getKey(), setting.getValue()));
    String location = "s3a://" + S3Server.BUCKET + "/delta-of-six-files";
    String table = "delta.`" + location + "`";
    Spark.session()
        .range(0, 600, 1, 6)
        .write()
        .format("delta")
        .option("delta.enableDeletionVectors", true)
        .save(location);
    Spark.sql("DELETE FROM " + table + " WHERE id % 7 = 0");
    String inOneTask = "spark.sql.files.minPartitionNum";
    Statement query =
        Statement.sql("SELECT id FROM " + table + " WHERE id % 2 = 0").with(inOneTask, 1);
    List<String> expected = query.runStock().rows();
    AtomicInteger waiting = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    PROXY.spoil(
        request -> {
          if (request.target().endsWith(".parquet")) {
            most.accumulateAndGet(waiting.incrementAndGet(), Math::max);
            LockSupport.parkNanos(100_000_000);
            waiting.decrementAndGet();
          }
          return Fault.NONE;
        });

    assertThat(query.assertRows(expected).metric(Metrics.SPLITS)).isEqualTo(6);
    // This leaves the readers of five files unused.
    Statement.sql("SELECT id FROM " + table + " LIMIT 1").with(inOneTask, 1).runNative();

    assertThat(most.get()).as("requests at once").isGreaterThan(2);
    Leaks.assertNone(Scratch.warehouse());
  }

  @ParameterizedTest
  @EnumSource
  void writes(Route route) {
    String table = Route.create(MERGE_ON_READ + " AS " + rows(0, 1));
    String twin = Route.create(MERGE_ON_READ + " AS " + rows(0, 1));
    Map<String, String> parts = route == Route.S3A ? Map.of() : SMALL_PARTS;

    for (String command :
        List.of(
            "INSERT INTO {t} " + rows(150_000, 1),
            "DELETE FROM {t} WHERE id % 3 = 0",
            "UPDATE {t} SET kind = -1 WHERE id % 1000 = 1")) {
      Route.FILE_IO.query(twin, command).runStock();
      PROXY.takeRequests();
      write(route.query(parts, table, command));

      List<Request> requests = dataRequests();
      assertThat(requests)
          .isNotEmpty()
          .allMatch(request -> Route.isSeracs(request) == (route == Route.DIRECT));
      if (command.startsWith("INSERT") && route != Route.S3A) {
        assertThat(requests)
            .filteredOn(request -> request.target().contains("partNumber"))
            .hasSize(3);
      }
    }
    assertThat(stockChecksum(table)).isEqualTo(stockChecksum(twin));
    assertThat(
            Route.FILE_IO
                .query(
                    table,
                    "SELECT summary['serac.version'] FROM {t}.snapshots WHERE"
                        + " summary['serac.version'] IS NOT NULL")
                .run()
                .rows())
        .hasSize(3);
  }

  static Stream<Arguments> passingFaults() {
    return Arrays.stream(Route.values())
        .flatMap(
            route ->
                Stream.of(Fault.THROTTLE, Fault.RESET, Fault.SHORT_READ)
                    .map(fault -> Arguments.of(route, fault)));
  }

  @ParameterizedTest
  @MethodSource("passingFaults")
  void aFaultThatPassesIsRetried(Route route, Fault fault) {
    List<String> expected = stockChecksum(LARGE);
    // By where a range ends, since a retry may ask only for the rest of it.
    Set<String> spoiled = ConcurrentHashMap.newKeySet();
    PROXY.spoil(
        request ->
            request.isOfData()
                    && request.method().equals("GET")
                    && spoiled.size() < 4
                    && spoiled.add(
                        request.target() + request.header("range").replaceFirst(".*-", ""))
                ? fault
                : Fault.NONE);

    route.query(LARGE, CHECKSUM).assertRows(expected);

    assertThat(spoiled.size()).isGreaterThan(2);
  }

  @ParameterizedTest
  @EnumSource
  void credentialsThatExpireInMidScanFailItAndStaySecret(Route route) {
    AtomicInteger allowed = new AtomicInteger(20);
    PROXY.spoil(
        request ->
            request.isOfData() && request.method().equals("GET") && allowed.decrementAndGet() < 0
                ? Fault.EXPIRED_TOKEN
                : Fault.NONE);

    String messages = route.query(SMALL_FILES, CHECKSUM).failure().messages();

    assertThat(messages)
        .contains("ExpiredToken")
        .containsPattern("s3://.*\\.(parquet|puffin)")
        .doesNotContain(S3Server.SECRET);
    if (route == Route.DIRECT) {
      assertThat(messages)
          .contains("Credential=***")
          .doesNotContain(
              S3Server.KEY_ID, HexFormat.of().formatHex(S3Server.KEY_ID.getBytes(UTF_8)));
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFailedUploadCommitsNothing(Route route) {
    String table = Route.create(MERGE_ON_READ + " AS " + rows(10, 1));
    List<String> before = stockChecksum(table);
    PROXY.takeRequests();
    PROXY.spoil(
        request ->
            request.isOfData()
                    && request.method().equals("PUT")
                    && !request.target().matches(".*partNumber=1\\b.*")
                ? Fault.EXPIRED_TOKEN
                : Fault.NONE);

    Failure failure =
        route
            .query(
                route == Route.S3A ? Map.of() : SMALL_PARTS,
                table,
                "INSERT INTO {t} " + rows(150_000, 1))
            .failure();

    assertThat(failure.messages()).contains(".parquet").doesNotContain(S3Server.SECRET);
    if (route != Route.S3A) {
      assertThat(dataRequests())
          .as("the upload's abort")
          .anyMatch(
              request ->
                  request.method().equals("DELETE") && request.target().contains("uploadId"));
    }
    assertThat(stockChecksum(table)).isEqualTo(before);
  }

  @ParameterizedTest
  @CsvSource({
    "FILE_IO, s3, AES256",
    "FILE_IO, kms, aws:kms",
    "DIRECT, s3, AES256",
    "DIRECT, kms, aws:kms",
    "S3A, AES256, AES256"
  })
  void serverSideEncryptionHoldsOnEveryWrite(Route route, String type, String header) {
    Map<String, String> properties = new HashMap<>(SMALL_PARTS);
    properties.put(
        route == Route.S3A ? "hadoop.fs.s3a.server-side-encryption-algorithm" : "s3.sse.type",
        type);
    if (type.equals("kms")) {
      properties.put("s3.sse.key", S3Server.KMS_KEY);
    }
    String table = Route.create(MERGE_ON_READ + " AS " + rows(0, 1));
    PROXY.takeRequests();

    write(route.query(properties, table, "INSERT INTO {t} " + rows(120_000, 1)));
    write(route.query(properties, table, "UPDATE {t} SET kind = -1 WHERE id = 5"));

    assertThat(dataRequests())
        .filteredOn(
            request ->
                request.method().matches("PUT|POST") && !request.target().contains("uploadId"))
        .hasSize(3)
        .allMatch(request -> Route.isSeracs(request) == (route == Route.DIRECT))
        .allSatisfy(
            request -> {
              assertThat(request.header("x-amz-server-side-encryption")).isEqualTo(header);
              assertThat(request.header("x-amz-server-side-encryption-aws-kms-key-id"))
                  .isEqualTo(properties.getOrDefault("s3.sse.key", ""));
            });
    route.query(table, "SELECT count(*), min(kind) FROM {t}").assertRows("120000, -1");
  }

  /**
   * The server takes a customer's key only over TLS, so this shows no more than that it is sent.
   */
  @Test
  void aCustomersKeyIsSentAndNeverShown() {
    String key = Base64.getEncoder().encodeToString("k".repeat(32).getBytes(UTF_8));
    Map<String, String> properties = new HashMap<>(Route.SERVER.fileIoProperties());
    properties.putAll(Map.of("s3.sse.type", "custom", "s3.sse.key", key));
    PROXY.takeRequests();

    Throwable refusal =
        catchThrowable(() -> DirectFiles.write(properties, "s3://lake/customer.puffin"));

    assertThat(refusal).isInstanceOf(IOException.class).hasMessageNotContaining(key);
    assertThat(dataRequests())
        .isNotEmpty()
        .allMatch(
            request -> request.header("x-amz-server-side-encryption-customer-key").equals(key));
  }

  @ParameterizedTest
  @EnumSource(names = {"FILE_IO", "S3A"})
  @Timeout(180)
  void twoConnectionsServeManyPrefetchingTasks(Route route) {
    Map<String, String> pool =
        Map.of("http-client.apache.max-connections", "2", "hadoop.fs.s3a.connection.maximum", "2");
    PROXY.delayEachRequest(Duration.ofMillis(5));

    for (String table : List.of(LARGE, SMALL_FILES)) {
      route
          .query(pool, table, CHECKSUM)
          .with(Settings.MAX_MEMORY, "32m")
          .assertRows(stockChecksum(table));
    }
  }

  @Test
  void aPropertyThatTheDirectPathCannotHonourMeansFileIo() {
    List<String> expected = stockChecksum(LARGE);
    PROXY.takeRequests();

    List<String> warnings =
        Logs.warningsDuring(
            () ->
                Route.DIRECT
                    .query(Map.of("s3.acl", "private"), LARGE, CHECKSUM)
                    .assertRows(expected));

    assertThat(dataRequests()).isNotEmpty().noneMatch(Route::isSeracs);
    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("FileIO", "s3.acl")
        .doesNotContain("private");
  }

  @Test
  void aPlanShowsNoSecret() {
    assertThat(
            Route.DIRECT
                .query(LARGE, "EXPLAIN EXTENDED INSERT INTO {t} SELECT * FROM {t}")
                .run()
                .rows()
                .get(0))
        .contains("[Serac]")
        .doesNotContain(S3Server.SECRET, S3Server.KEY_ID);
  }

  @Test
  void aDeltaTableThroughS3a() {
    String table = "delta.`s3a://" + S3Server.BUCKET + "/delta`";
    Spark.with(
        Route.SERVER.hadoopProperties(),
        () -> {
          Spark.sql(
              "CREATE TABLE "
                  + table
                  + " USING delta TBLPROPERTIES ("
                  + DeltaTable.VECTORS
                  + ") AS "
                  + rows(20_000, 2));
          Spark.sql("DELETE FROM " + table + " WHERE id % 10 = 0");
          Run run = Statement.sql(CHECKSUM.replace("{t}", table)).assertSameAsStock();
          return assertThat(run.metric(Metrics.DELETED_BY_VECTORS)).isEqualTo(2000);
        });
  }
}
