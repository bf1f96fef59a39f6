/** Runs writes, looks into the files that they leave, and makes them fail. */
package io.serac.tests.write.support;
