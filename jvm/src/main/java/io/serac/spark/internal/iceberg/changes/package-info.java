/**
 * The change feed of an Iceberg table: finds the files and deletes that each commit changed, and
 * reads the difference, in a batch or as a stream.
 */
package io.serac.spark.internal.iceberg.changes;
