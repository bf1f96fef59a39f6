package io.serac.spark.internal.iceberg;

import io.serac.spark.internal.bridge.NativeLibrary;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.config.Versions;
import java.util.stream.Stream;
import org.apache.iceberg.IcebergBuild;
import org.apache.iceberg.Table;

/** The check that every read, write and conversion makes before it works on an Iceberg table. */
public final class IcebergTables {
  /** The key in a snapshot's summary that marks the snapshot as written by Serac. */
  public static final String VERSION_KEY = "serac.version";

  private IcebergTables() {}

  /**
   * Throws {@link UnsupportedException} unless the settings allow Serac on this table, the Iceberg
   * version is supported, and the native library loads in this JVM.
   *
   * @param otherNames further names to match against the settings. They are needed for a table that
   *     is being created, whose own name lacks the catalog
   */
  public static void require(Table table, Settings settings, String... otherNames) {
    requireAllowed(table, settings, otherNames);
    NativeLibrary.require();
  }

  /** The same for work that needs no native library. */
  public static void requireAllowed(Table table, Settings settings, String... otherNames) {
    settings.requireTable(
        Stream.concat(Stream.of(table.name(), table.location()), Stream.of(otherNames)).toList());
    Versions.requireIceberg(IcebergBuild.version(), settings);
  }
}
