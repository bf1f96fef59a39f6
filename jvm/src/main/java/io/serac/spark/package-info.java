/**
 * The two classes that users name in Spark's configuration. Nothing else in the jar is public API.
 */
package io.serac.spark;
