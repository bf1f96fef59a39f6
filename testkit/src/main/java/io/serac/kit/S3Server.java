package io.serac.kit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;

/** A MinIO server with one bucket, behind a {@link Proxy}. It lasts as long as the JVM. */
public final class S3Server {
  public static final String BUCKET = "lake";
  public static final String KEY_ID = "test-key-id";
  public static final String SECRET = "test-secret-0123456789";
  public static final String REGION = "us-east-1";
  public static final String KMS_KEY = "test-kms-key";

  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Proxy proxy;

  /** Keeps its objects in {@code folder}. */
  public S3Server(Path folder) throws IOException, InterruptedException {
    Files.createDirectories(folder.resolve(BUCKET));
    int port;
    try (ServerSocket unused = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = unused.getLocalPort();
    }
    Path log = folder.resolveSibling(folder.getFileName() + ".log");
    ProcessBuilder command =
        new ProcessBuilder(
            program(),
            "server",
            "--quiet",
            "--certs-dir",
            folder + "-certs",
            "--address",
            "127.0.0.1:" + port,
            folder.toString());
    command
        .environment()
        .putAll(
            Map.of(
                "MINIO_ROOT_USER",
                KEY_ID,
                "MINIO_ROOT_PASSWORD",
                SECRET,
                "MINIO_KMS_SECRET_KEY",
                KMS_KEY + ":" + Base64.getEncoder().encodeToString(new byte[32]),
                "MINIO_BROWSER",
                "off",
                "MINIO_UPDATE",
                "off",
                // By default it allows fewer the less memory the machine has.
                "MINIO_API_REQUESTS_MAX",
                "1000"));
    Process server = command.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    Runtime.getRuntime().addShutdownHook(new Thread(server::destroyForcibly));

    long start = System.nanoTime();
    while (!isReady(port)) {
      if (!server.isAlive() || System.nanoTime() - start > PATIENCE.toNanos()) {
        throw new IOException("MinIO did not start: " + Files.readString(log));
      }
      Thread.sleep(100);
    }
    this.proxy = new Proxy(port);
  }

  public Proxy proxy() {
    return proxy;
  }

  /** For Iceberg's S3FileIO. With all of these given, no client looks for a metadata service. */
  public Map<String, String> fileIoProperties() {
    return Map.of(
        "io-impl",
        "org.apache.iceberg.aws.s3.S3FileIO",
        "s3.endpoint",
        proxy.url(),
        "s3.path-style-access",
        "true",
        "s3.access-key-id",
        KEY_ID,
        "s3.secret-access-key",
        SECRET,
        "client.region",
        REGION);
  }

  /** The same for Hadoop's S3A. */
  public Map<String, String> hadoopProperties() {
    return Map.of(
        "fs.s3.impl",
        "org.apache.hadoop.fs.s3a.S3AFileSystem",
        "fs.s3a.endpoint",
        proxy.url(),
        "fs.s3a.endpoint.region",
        REGION,
        "fs.s3a.path.style.access",
        "true",
        "fs.s3a.connection.ssl.enabled",
        "false",
        "fs.s3a.aws.credentials.provider",
        "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "fs.s3a.access.key",
        KEY_ID,
        "fs.s3a.secret.key",
        SECRET);
  }

  private static String program() throws IOException, InterruptedException {
    Process script = new ProcessBuilder("scripts/conda-program", "minio", "minio-server").start();
    String path = new String(script.getInputStream().readAllBytes(), UTF_8).trim();
    if (script.waitFor() != 0) {
      throw new IOException(new String(script.getErrorStream().readAllBytes(), UTF_8));
    }
    return path;
  }

  private static boolean isReady(int port) {
    try {
      URI health = URI.create("http://127.0.0.1:" + port + "/minio/health/cluster");
      return ((HttpURLConnection) health.toURL().openConnection()).getResponseCode() == 200;
    } catch (IOException notYet) {
      return false;
    }
  }
}
