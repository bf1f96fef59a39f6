/** Puts Serac's change feed in the place of Iceberg's while a query is analyzed. */
package io.serac.spark.internal.plan.changes;
