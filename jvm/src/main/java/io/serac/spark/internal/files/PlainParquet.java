package io.serac.spark.internal.files;

import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.spec.Delete;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;

/** The rules of Parquet files that belong to no table format, and so have no deletes. */
public final class PlainParquet implements FileRules {
  private static final long serialVersionUID = 1;

  private static final String DECRYPTION_FACTORY = "parquet.crypto.factory.class";

  private final String location;

  /** Throws {@link UnsupportedException} if the scan stays on stock. */
  public PlainParquet(FileSourceScanExec scan, Settings settings) {
    this.location = FileScan.locationOf(scan);
    FileScan.requireTable(scan, settings);
    HadoopFsRelation relation = scan.relation();
    var hadoop =
        relation.sparkSession().sessionState().newHadoopConfWithOptions(relation.options());
    if (hadoop.get(DECRYPTION_FACTORY) != null) {
      throw new UnsupportedException(DECRYPTION_FACTORY + " is set");
    }
  }

  @Override
  public String tableName() {
    return location;
  }

  @Override
  public StructType storedSchema(StructType schema) {
    return schema;
  }

  @Override
  public Optional<String> deletedMarker() {
    return Optional.empty();
  }

  @Override
  public boolean hasDeletes(PartitionedFile split) {
    return false;
  }

  @Override
  public List<Delete> deletes(PartitionedFile split) {
    return List.of();
  }
}
