package io.serac.spark.internal.iceberg;

import io.serac.spark.internal.Settings;
import io.serac.spark.internal.Versions;
import io.serac.spark.internal.bridge.NativeLibrary;
import java.util.List;
import org.apache.iceberg.IcebergBuild;
import org.apache.iceberg.Table;

/** What reads, writes and conversions all ask first. */
public final class IcebergTables {
  /** The key in a snapshot's summary that marks it as Serac's. */
  public static final String VERSION_KEY = "serac.version";

  private IcebergTables() {}

  /** Throws {@link UnsupportedException} unless Serac may and can work on the table in this JVM. */
  public static void require(Table table, Settings settings) {
    settings.requireTable(List.of(table.name(), table.location()));
    Versions.requireIceberg(IcebergBuild.version(), settings);
    NativeLibrary.require();
  }
}
