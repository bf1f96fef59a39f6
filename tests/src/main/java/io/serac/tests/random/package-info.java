/** The seeded differential test, and the generators of its tables and queries. */
package io.serac.tests.random;
