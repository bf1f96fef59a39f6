/** Integration tests, which run the built jar in local Spark beside the stock Iceberg runtime. */
package io.serac.tests;
