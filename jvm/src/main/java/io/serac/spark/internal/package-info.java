/** Internal: this package and those below it may change in any release. */
package io.serac.spark.internal;
