/** What tasks do to shuffle and sort a write's rows in batches. */
package io.serac.spark.internal.shuffle;
