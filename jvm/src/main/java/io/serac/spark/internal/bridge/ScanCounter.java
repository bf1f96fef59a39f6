package io.serac.spark.internal.bridge;

/** What the native core counts during a scan, in the order in which it reports them. */
public enum ScanCounter {
  DELETED_BY_VECTORS,
  DELETED_BY_POSITION_FILES,
  DELETED_BY_EQUALITY,
  BYTES_READ,
  PAGES_READ,
  PAGES_SKIPPED,
  ROW_GROUPS_SKIPPED,
  FILES_SKIPPED,
  DELETE_FILES_READ,
  PEAK_MEMORY,
  IO_WAIT_NANOS
}
