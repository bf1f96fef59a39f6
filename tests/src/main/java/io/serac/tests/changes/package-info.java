/** The change feed of Iceberg tables, and streams that read tables. */
package io.serac.tests.changes;
