/** Servers on loopback, for both the tests and the benchmarks. */
package io.serac.kit;
