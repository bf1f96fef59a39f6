package io.serac.tests.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.serac.spark.internal.spec.VectorsResult;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Spark;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The direct path against Azurite and fake-gcs-server. Only {@code make test-stores} runs this. */
@EnabledIfSystemProperty(named = "serac.emulators", matches = "true")
class EmulatedStoresTest {
  private static final String ACCOUNT = "account";
  private static final String HOST = ACCOUNT + ".dfs.core.windows.net";
  private static final String KEY = Base64.getEncoder().encodeToString(new byte[32]);
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  /** A vector of this many scattered positions takes 12 MB, which is more than one part. */
  private static final int MANY = 6_000_000;

  private Process server;
  private String url;

  private void start(String store) throws Exception {
    int port;
    try (ServerSocket unused = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = unused.getLocalPort();
    }
    url = "http://127.0.0.1:" + port;
    // The native writer takes its memory budget from a running Spark.
    Spark.session();
    Path log = Scratch.newPath(".log");
    ProcessBuilder command =
        new ProcessBuilder(
            "scripts/store-emulator",
            store,
            Integer.toString(port),
            Files.createDirectory(Scratch.newPath("-" + store)).toString());
    command.environment().put("AZURITE_ACCOUNTS", ACCOUNT + ":" + KEY);
    server = command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    Instant deadline = Instant.now().plus(PATIENCE);
    while (catchThrowable(() -> new Socket(InetAddress.getLoopbackAddress(), port).close())
        != null) {
      assertThat(server.isAlive() && Instant.now().isBefore(deadline))
          .as("%s starts:%n%s", store, Files.readString(log))
          .isTrue();
      Thread.sleep(200);
    }
  }

  @AfterEach
  void stop() {
    server.destroyForcibly();
  }

  private void send(String method, String path, byte[] body) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(url + path))
            .version(HttpClient.Version.HTTP_1_1)
            .method(method, HttpRequest.BodyPublishers.ofByteArray(body))
            .build();
    var response = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isBetween(200, 201);
  }

  /** A shared access signature that allows everything on the account's blobs. */
  private static String signature() throws GeneralSecurityException {
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(Base64.getDecoder().decode(KEY), "HmacSHA256"));
    String signed = ACCOUNT + "\nrwdlac\nb\nsco\n\n2099-01-01\n\n\n2019-12-12\n";
    String digest = Base64.getEncoder().encodeToString(mac.doFinal(signed.getBytes(UTF_8)));
    return "sp=rwdlac&ss=b&srt=sco&se=2099-01-01&sv=2019-12-12&sig="
        + URLEncoder.encode(digest, UTF_8);
  }

  private static void assertWritesAndReads(
      Map<String, String> properties, String root, int positions) throws IOException {
    String first = root + "/part=a%20b/" + positions + ".puffin";
    VectorsResult written =
        DirectFiles.write(
            properties, first, LongStream.range(0, positions).map(n -> n * 32), List.of());

    VectorsResult merged =
        DirectFiles.write(
            properties,
            root + "/merged.puffin",
            LongStream.of(0, 1),
            DirectFiles.listed(first, written));

    assertThat(merged.vectors().get(0).cardinality()).isEqualTo(positions + 1);
    assertThatThrownBy(
            () ->
                DirectFiles.write(
                    properties,
                    first,
                    LongStream.of(0),
                    DirectFiles.listed(root + "/lost.puffin", written)))
        .hasStackTraceContaining("lost.puffin");
  }

  @Test
  void azureWithAKeyAndWithASignature() throws Exception {
    start("azure");
    send("PUT", "/" + ACCOUNT + "/lake?restype=container&" + signature(), new byte[0]);
    String endpoint = "adls.connection-string." + HOST;
    String root = "abfss://lake@" + HOST;

    for (var credential :
        Map.of("adls.auth.shared-key.account.key", KEY, "adls.sas-token." + HOST, signature())
            .entrySet()) {
      Map<String, String> properties =
          Map.of(endpoint, url + "/" + ACCOUNT, credential.getKey(), credential.getValue());
      assertWritesAndReads(properties, root, 1);
      assertWritesAndReads(properties, root, MANY);
    }

    Map<String, String> wrong =
        Map.of(endpoint, url + "/" + ACCOUNT, "adls.auth.shared-key.account.key", "d3Jvbmc=");
    assertThatThrownBy(() -> DirectFiles.write(wrong, root + "/refused.puffin"))
        .hasMessageContaining("403");
  }

  /** The emulator lacks the XML uploads that the direct path makes, so the test stores the file. */
  @Test
  void readsFromGcs() throws Exception {
    start("gcs");
    send("POST", "/storage/v1/b", "{\"name\": \"lake\"}".getBytes(UTF_8));
    Map<String, String> properties = Map.of("gcs.service.host", url, "gcs.oauth2.token", "token");

    var file = new DirectFiles.InMemory();
    VectorsResult written =
        DirectFiles.write(properties, file, LongStream.range(0, MANY).map(n -> n * 32), List.of());
    send(
        "POST",
        "/upload/storage/v1/b/lake/o?uploadType=media&name=data/1.puffin",
        file.bytes().toByteArray());

    VectorsResult merged =
        DirectFiles.write(
            properties,
            new DirectFiles.InMemory(),
            LongStream.of(0, 1),
            DirectFiles.listed("gs://lake/data/1.puffin", written));

    assertThat(merged.vectors().get(0).cardinality()).isEqualTo(MANY + 1);
  }
}
