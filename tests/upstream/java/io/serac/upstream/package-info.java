/** What Iceberg's own suites run with. */
package io.serac.upstream;
