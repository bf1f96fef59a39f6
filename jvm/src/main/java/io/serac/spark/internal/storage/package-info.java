/** Internal: gets bytes from the user's own storage clients. Knows no table format. */
package io.serac.spark.internal.storage;
