package io.serac.tests.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.serac.spark.internal.spec.VectorsResult;
import io.serac.tests.support.Io;
import io.serac.tests.support.Logs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * GCS and Azure against a mock that stores whole objects: this shows paths and credentials only.
 */
class OtherStoresTest {
  private static final String SECRET = "c2VjcmV0LXZhbHVl";
  private static final String ACCOUNT = "account.dfs.core.windows.net";

  private final Map<String, byte[]> objects = new ConcurrentHashMap<>();
  private final List<String> credentials = new CopyOnWriteArrayList<>();
  private final HttpServer server =
      Io.unchecked(
          () -> HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));
  private final String url = "http://127.0.0.1:" + server.getAddress().getPort();
  private volatile boolean refuses;

  OtherStoresTest() {
    server.createContext("/", this::answer);
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  private void answer(HttpExchange exchange) throws IOException {
    String shown =
        exchange.getRequestHeaders().getFirst("Authorization")
            + " "
            + exchange.getRequestURI().getRawQuery();
    credentials.add(shown);
    String path = exchange.getRequestURI().getPath();
    byte[] sent = exchange.getRequestBody().readAllBytes();
    exchange.getResponseHeaders().add("ETag", "\"1\"");
    exchange.getResponseHeaders().add("Last-Modified", "Thu, 01 Jan 2026 00:00:00 GMT");
    byte[] body = shown.getBytes(UTF_8);
    int status = refuses ? 403 : 200;
    if (!refuses && exchange.getRequestMethod().equals("PUT")) {
      objects.put(path, sent);
    } else if (!refuses) {
      String[] range = exchange.getRequestHeaders().getFirst("Range").split("[=-]", -1);
      body =
          Arrays.copyOfRange(
              objects.get(path), Integer.parseInt(range[1]), Integer.parseInt(range[2]) + 1);
      exchange
          .getResponseHeaders()
          .add(
              "Content-Range",
              "bytes %s-%s/%d".formatted(range[1], range[2], objects.get(path).length));
      status = 206;
    }
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }

  @ParameterizedTest
  @CsvSource({
    "gs://bucket, gcs.oauth2.token, " + SECRET + ", Bearer " + SECRET,
    "abfss://bucket@" + ACCOUNT + ", adls.token, " + SECRET + ", Bearer " + SECRET,
    "abfss://bucket@"
        + ACCOUNT
        + ", adls.sas-token."
        + ACCOUNT
        + ", sv=1&sig="
        + SECRET
        + ", sig="
        + SECRET,
    "abfss://bucket@"
        + ACCOUNT
        + ", adls.auth.shared-key.account.key, "
        + SECRET
        + ", SharedKey account:"
  })
  void aVectorIsWrittenAndReadBack(String root, String property, String value, String sent)
      throws IOException {
    Map<String, String> properties =
        Map.of(property, value, "gcs.service.host", url, "adls.connection-string." + ACCOUNT, url);
    String first = root + "/part=a%20b/1.puffin";

    VectorsResult written = DirectFiles.write(properties, first);
    VectorsResult merged =
        DirectFiles.write(
            properties, root + "/2.puffin", LongStream.of(9), DirectFiles.listed(first, written));
    refuses = true;

    assertThat(merged.vectors().get(0).cardinality()).isEqualTo(2);
    assertThat(objects).containsOnlyKeys("/bucket/part=a%20b/1.puffin", "/bucket/2.puffin");
    assertThat(credentials).hasSize(3).allMatch(shown -> shown.contains(sent));
    assertThatThrownBy(() -> DirectFiles.write(properties, first))
        .hasMessageContaining(first)
        .hasMessageContaining("403")
        .hasMessageNotContaining(SECRET);
  }

  @ParameterizedTest
  @CsvSource({
    "s3://bucket/key, client.region, s3.access-key-id",
    "gs://bucket/key, gcs.project-id, gcs.oauth2.token",
    "abfss://bucket@" + ACCOUNT + "/key, adls.sas-token.other, adls.token",
    "gs://bucket/a//b, gcs.oauth2.token, plain bucket and key",
    "oss://bucket/key, oss.endpoint, scheme"
  })
  void whatCannotBeHonouredMeansFileIo(String location, String property, String reason) {
    List<String> warnings =
        Logs.warningsDuring(
            () -> assertThat(DirectFiles.describe(Map.of(property, SECRET), location)).isNull());

    assertThat(warnings).singleElement().asString().contains(reason).doesNotContain(SECRET);
  }
}
