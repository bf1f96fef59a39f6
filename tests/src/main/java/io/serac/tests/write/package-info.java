/** Tests of native writes. Most run a statement on twin tables, with Serac off and on. */
package io.serac.tests.write;
