package io.serac.spark.internal.bridge;

/** What the native core counts during a scan, in the order in which it reports them. */
public enum ScanCounter {
  ROWS_DELETED,
  BYTES_READ,
  PAGES_READ,
  PAGES_SKIPPED,
  ROW_GROUPS_SKIPPED,
  FILES_SKIPPED,
  DELETE_FILES_READ,
  PEAK_MEMORY
}
