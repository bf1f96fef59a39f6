/**
 * Writes the data files of Delta Lake's transactions natively. Delta still plans each command,
 * checks for conflicts and commits. These classes load only if Delta is on the class path.
 */
package io.serac.spark.internal.delta.write;
