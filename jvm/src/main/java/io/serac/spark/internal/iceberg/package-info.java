/** Internal: describes Iceberg's work to the native core. Loaded only when a plan uses Iceberg. */
package io.serac.spark.internal.iceberg;
