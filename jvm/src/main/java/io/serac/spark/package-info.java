/** Serac's public API. Nothing in the packages below is. */
package io.serac.spark;
