/** Reads of Delta Lake tables, and the commands that depend on them. */
package io.serac.tests.delta;
