/** Internal: translates a catalog's storage properties for the native object store clients. */
package io.serac.spark.internal.iceberg.direct;
