/** Internal: reads the input partitions that Iceberg planned. */
package io.serac.spark.internal.iceberg.scan;
