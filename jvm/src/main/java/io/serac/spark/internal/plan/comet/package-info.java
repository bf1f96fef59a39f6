/** Hands Serac's batches to the operators of Apache DataFusion Comet, which may be absent. */
package io.serac.spark.internal.plan.comet;
