package io.serac.spark.internal.spec;

import java.io.Serializable;
import java.util.HexFormat;

/** Bytes in a spec. Unlike an array they cannot change, and are compared by value. */
public record Bytes(String hex) implements Serializable {
  public static Bytes of(byte[] bytes) {
    return new Bytes(HexFormat.of().formatHex(bytes));
  }

  public byte[] toArray() {
    return HexFormat.of().parseHex(hex);
  }
}
