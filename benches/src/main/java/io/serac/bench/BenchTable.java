package io.serac.bench;

import java.util.Locale;

/** The benchmark's tables. {@link Warehouse} has the recipe of each. */
enum BenchTable {
  DV,
  POSITION,
  EQUALITY,
  NESTED,
  UPDATED,
  SMALL,
  TINY,
  COW,
  EMPTY,
  PARTITIONED,
  DELTA;

  /** Whether a scan must read position or equality delete files, which an engine might cache. */
  boolean hasDeleteFiles() {
    return this == POSITION || this == EQUALITY;
  }

  /** The table's name in SQL. */
  @Override
  public String toString() {
    return this == DELTA ? "spark_catalog.default.delta" : name().toLowerCase(Locale.ROOT);
  }
}
