package io.serac.spark.internal.catalyst;

import org.apache.spark.sql.connector.read.Scan;

/** A scan of an Iceberg table that Serac plans itself. The planner treats it like Iceberg's own. */
public interface OwnIcebergScan extends Scan {}
