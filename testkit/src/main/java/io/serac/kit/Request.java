package io.serac.kit;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The head of an HTTP request. The names of its headers are in lower case. */
public record Request(String method, String target, Map<String, String> headers) {
  static Request parse(String head) {
    List<String> lines = head.strip().lines().toList();
    Map<String, String> headers = new HashMap<>();
    for (String line : lines.subList(1, lines.size())) {
      String[] parts = line.split(":", 2);
      headers.put(parts[0].toLowerCase(Locale.ROOT), parts[1].strip());
    }
    String[] first = lines.get(0).split(" ", 3);
    return new Request(first[0], first[1], headers);
  }

  /** Empty if there is no such header. */
  public String header(String name) {
    return headers.getOrDefault(name, "");
  }

  /** Whether it is about a data file or a deletion vector, and not about metadata. */
  public boolean isOfData() {
    return target.contains(".parquet") || target.contains(".puffin");
  }
}
