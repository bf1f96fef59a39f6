/** Internal: the procedures of {@code CALL serac.system}. */
package io.serac.spark.internal.procedure;
