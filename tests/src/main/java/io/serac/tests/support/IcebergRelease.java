package io.serac.tests.support;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import org.apache.iceberg.IcebergBuild;

/** The release under test, for the few cases that older ones get wrong with Serac off too. */
public final class IcebergRelease {
  private IcebergRelease() {}

  public static boolean isBefore(String release) {
    return Runtime.Version.parse(IcebergBuild.version().replaceFirst("\\.\\d+$", ""))
            .compareTo(Runtime.Version.parse(release))
        < 0;
  }

  public static void skipBefore(String release, String fault) {
    assumeFalse(isBefore(release), () -> "Before %s, Iceberg %s".formatted(release, fault));
  }
}
