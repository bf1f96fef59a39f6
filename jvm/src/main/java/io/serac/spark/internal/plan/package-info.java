/** Internal: puts Serac into Spark's physical plans, and shows it there. */
package io.serac.spark.internal.plan;
