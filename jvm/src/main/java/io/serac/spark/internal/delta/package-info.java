/** Internal: describes Delta's scans to the native core. Loaded only when a plan uses Delta. */
package io.serac.spark.internal.delta;
