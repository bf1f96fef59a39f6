/** Internal: loads the native library, calls it, and reads its batches. Knows no table format. */
package io.serac.spark.internal.bridge;
