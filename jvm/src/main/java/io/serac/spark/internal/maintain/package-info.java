/**
 * What the maintenance of every table format shares: its thresholds, and the running of its steps.
 */
package io.serac.spark.internal.maintain;
