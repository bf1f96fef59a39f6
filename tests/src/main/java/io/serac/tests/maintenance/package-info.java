/** Compaction, the conversion of equality deletes, and Iceberg's own upkeep of what they write. */
package io.serac.tests.maintenance;
