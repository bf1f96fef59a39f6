/** Replaces the shuffle and the sort above a write's query with ones that work on batches. */
package io.serac.spark.internal.plan.shuffle;
