/** Decides which maintenance pays for an Iceberg table, and has the format's own commands do it. */
package io.serac.spark.internal.iceberg.maintain;
