package io.serac.spark.internal.iceberg.direct;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.serac.spark.internal.Json;
import io.serac.spark.internal.bridge.UnsupportedException;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * One store's native settings in the making. Each of the catalog's properties is crossed off as it
 * is read, and any that is left over means FileIO. A reason names a property, and never its value.
 */
final class Store {
  private static final long DEFAULT_PART_BYTES = 8 << 20;

  private final Map<String, String> unread = new TreeMap<>();
  private final ObjectNode json = Json.object();
  private final ObjectNode options = json.putObject("options");
  private final ObjectNode secrets = json.putObject("secrets");
  private boolean usesTls = true;

  /** The store's own properties are those that start with one of {@code prefixes}. */
  Store(String kind, Map<String, String> properties, String... prefixes) {
    properties.forEach(
        (key, value) -> {
          if (Arrays.stream(prefixes).anyMatch(key::startsWith)) {
            unread.put(key, value);
          }
        });
    json.put("kind", kind).put("part_bytes", DEFAULT_PART_BYTES);
    retries(5, 100, 20_000);
  }

  Optional<String> take(String property) {
    return Optional.ofNullable(unread.remove(property)).filter(value -> !value.isEmpty());
  }

  String require(String property) {
    return take(property)
        .orElseThrow(
            () -> new UnsupportedException(property + " is not set, so FileIO finds it by itself"));
  }

  long number(String property, long fallback) {
    String text = take(property).orElse(Long.toString(fallback));
    if (!text.matches("\\d{1,10}")) {
      throw refusal(property);
    }
    return Long.parseLong(text);
  }

  /** For properties that have no bearing on reading or writing this store's objects. */
  void ignore(String... prefixes) {
    unread.keySet().removeIf(key -> Arrays.stream(prefixes).anyMatch(key::startsWith));
  }

  void option(String name, Object value) {
    options.put(name, value.toString());
  }

  void secret(String name, String value) {
    secrets.put(name, value);
  }

  void endpoint(String name, String property, String url) {
    if (!url.matches("https?://[^?@\\s]+")) {
      throw refusal(property);
    }
    usesTls = url.startsWith("https:");
    option(name, url.replaceFirst("/$", ""));
    option("allow_http", !usesTls);
  }

  void retries(long count, long firstPauseMillis, long longestPauseMillis) {
    json.put("retries", count)
        .putArray("pause_millis")
        .add(firstPauseMillis)
        .add(longestPauseMillis);
  }

  void partBytes(String property) {
    json.put("part_bytes", number(property, DEFAULT_PART_BYTES));
  }

  ObjectNode toJson() {
    Stream<String> ofJvm =
        usesTls
            ? Stream.of("https.proxyHost", "javax.net.ssl.trustStore", "javax.net.ssl.keyStore")
            : Stream.of("http.proxyHost");
    Optional<String> left =
        Stream.concat(
                unread.keySet().stream(), ofJvm.filter(name -> System.getProperty(name) != null))
            .findFirst();
    if (left.isPresent()) {
      throw refusal(left.get());
    }
    return json;
  }

  static UnsupportedException refusal(String property) {
    return new UnsupportedException("the direct path cannot honour " + property);
  }
}
