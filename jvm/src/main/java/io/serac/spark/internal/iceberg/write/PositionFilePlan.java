package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.iceberg.IcebergTypes;
import io.serac.spark.internal.iceberg.write.WriteInternals.Deletes;
import io.serac.spark.internal.iceberg.write.WriteInternals.StockWrite;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.Field;
import io.serac.spark.internal.spec.ParquetOptions;
import io.serac.spark.internal.spec.WriteSpec;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.deletes.DeleteGranularity;
import org.apache.iceberg.io.DeleteSchemaUtil;
import org.apache.iceberg.spark.SparkSchemaUtil;

/**
 * Describes how tasks write the position delete files that tables have before format version 3.
 *
 * @param spansDataFiles whether a delete file covers a partition, and not one data file
 */
record PositionFilePlan(Encoded<WriteSpec> spec, boolean spansDataFiles) implements Serializable {
  private static final Schema SCHEMA = DeleteSchemaUtil.pathPosSchema();

  /** Throws {@link UnsupportedException} if Iceberg has to write the files. */
  static PositionFilePlan of(StockWrite write, Deletes deletes) {
    if (deletes.format() != FileFormat.PARQUET) {
      throw new UnsupportedException("the position delete files are to be " + deletes.format());
    }
    Map<String, String> properties = ParquetProperties.ofDeleteFiles(write.allProperties());
    StockWriterSetup stock = new StockWriterSetup(write.table());
    ParquetOptions parquet =
        new ParquetProperties(properties, SCHEMA, stock.hadoop())
            .toOptions(Map.of("delete-type", "position"));
    stock.check(SCHEMA, SparkSchemaUtil.convert(SCHEMA), properties);
    List<Field> fields = IcebergTypes.storedFields(SCHEMA.columns());
    WriteSpec spec =
        new WriteSpec(fields, List.of(), false, Math.max(1, deletes.targetSize()), parquet);
    return new PositionFilePlan(
        Encoded.of(spec), deletes.granularity() == DeleteGranularity.PARTITION);
  }
}
