/** Internal: writes the files that Iceberg then commits. */
package io.serac.spark.internal.iceberg.write;
