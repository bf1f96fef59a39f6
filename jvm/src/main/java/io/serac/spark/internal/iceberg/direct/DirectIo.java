package io.serac.spark.internal.iceberg.direct;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.serac.spark.internal.Json;
import io.serac.spark.internal.Settings;
import io.serac.spark.internal.Warnings;
import io.serac.spark.internal.bridge.UnsupportedException;
import io.serac.spark.internal.iceberg.FileIoSource;
import io.serac.spark.internal.iceberg.Members;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.jspecify.annotations.Nullable;

/** Decides whether the core may reach an object past the table's FileIO. */
public final class DirectIo {
  private static final String RESOLVING = "org.apache.iceberg.io.ResolvingFileIO";

  /** With no empty, relative or unprintable step, and nothing that a client takes for a query. */
  private static final Pattern LOCATION =
      Pattern.compile(
          "(\\w++)://([^/]++)/((?:(?!\\.\\.?(?:/|$))[^/?#\\p{Cntrl}]++(?:/(?!$)|$))++)");

  private DirectIo() {}

  /** The native description of the object, or null if it goes through {@code io}. */
  public static byte @Nullable [] describe(FileIO io, String location, Settings settings) {
    if (!settings.directIo() || FileIoSource.isLocal(location)) {
      return null;
    }
    try {
      return Json.bytes(object(unwrapped(io), location));
    } catch (UnsupportedException e) {
      warnOfFileIo(e.reason());
      return null;
    }
  }

  public static void warnOfFileIo(String reason) {
    Warnings.once(
        "spark.serac.io.direct.enabled is set, but files go through the table's FileIO: " + reason);
  }

  /** From Iceberg 1.11 on, a scan broadcasts its FileIO inside this. */
  private static FileIO unwrapped(FileIO io) {
    return io.getClass().getSimpleName().equals("SerializableFileIOWithSize")
        ? (FileIO) Members.read(Members.field(io.getClass(), "fileIO"), io)
        : io;
  }

  private static ObjectNode object(FileIO io, String location) {
    Matcher parts = LOCATION.matcher(location);
    if (!parts.matches()) {
      throw new UnsupportedException("a location is not a plain bucket and key");
    }
    String authority = parts.group(2);
    Store store =
        switch (parts.group(1)) {
          case "s3", "s3a", "s3n" ->
              Stores.s3(properties(io, "org.apache.iceberg.aws.s3.S3FileIO"), authority);
          case "gs" ->
              Stores.gcs(properties(io, "org.apache.iceberg.gcp.gcs.GCSFileIO"), authority);
          case "abfs", "abfss", "wasb", "wasbs" ->
              Stores.azure(properties(io, "org.apache.iceberg.azure.adlsv2.ADLSFileIO"), authority);
          default -> throw new UnsupportedException("the scheme is " + parts.group(1));
        };
    return Json.object().put("key", parts.group(3)).set("store", store.toJson());
  }

  /** Not those of a subclass, which may check or redirect what is read. */
  private static Map<String, String> properties(FileIO io, String expectedClass) {
    String actual = io.getClass().getName();
    if (!actual.equals(expectedClass) && !actual.equals(RESOLVING)) {
      throw new UnsupportedException("it is " + actual);
    } else if (io instanceof SupportsStorageCredentials vended && !vended.credentials().isEmpty()) {
      throw new UnsupportedException("the catalog vends credentials, which only it can renew");
    }
    return io.properties();
  }
}
