/** Internal: turns equality deletes into deletion vectors. */
package io.serac.spark.internal.iceberg.convert;
