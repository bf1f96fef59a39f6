/** Decides which maintenance pays for a Delta table, and has the format's own commands do it. */
package io.serac.spark.internal.delta.maintain;
