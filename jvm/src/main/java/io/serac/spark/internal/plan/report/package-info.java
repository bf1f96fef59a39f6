/**
 * Fills the report from the plans that have run, and logs what an application starts and ends with.
 */
package io.serac.spark.internal.plan.report;
