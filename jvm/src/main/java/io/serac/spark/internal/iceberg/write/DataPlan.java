package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.bridge.BatchBuilder;
import io.serac.spark.internal.bridge.NativeWriter;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.iceberg.IcebergTypes;
import io.serac.spark.internal.iceberg.write.WriteInternals.Data;
import io.serac.spark.internal.iceberg.write.WriteInternals.StockWrite;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.ParquetOptions;
import io.serac.spark.internal.spec.WriteSpec;
import java.io.Serializable;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.TypeUtil;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Describes how the tasks of a write produce data files. It is built on the driver.
 *
 * @param rowType the Spark type of each of the schema's columns, as the incoming rows hold them
 * @param withoutStatistics the ids of the fields whose Parquet statistics are switched off
 */
record DataPlan(
    Schema schema,
    StructType rowType,
    int specId,
    Encoded<WriteSpec> spec,
    Set<Integer> withoutStatistics)
    implements Serializable {

  /**
   * Plans the data files of a write.
   *
   * @throws UnsupportedException if the native writer does not support a type or a property
   */
  static DataPlan of(StockWrite write, Data data) {
    if (data.format() != FileFormat.PARQUET) {
      throw new UnsupportedException("the data files are to be " + data.format());
    }
    Schema schema = data.schema();
    if (TypeUtil.find(
            schema, type -> type.typeId() == TypeID.TIME || type.typeId() == TypeID.TIMESTAMP_NANO)
        != null) {
      throw new UnsupportedException("a column is a time or has nanoseconds");
    }
    Map<String, String> properties = write.allProperties();
    StockWriterSetup stock = new StockWriterSetup(write.table());
    ParquetOptions parquet =
        new ParquetProperties(properties, schema, stock.hadoop()).toOptions(Map.of());
    WriteSpec spec =
        new WriteSpec(
            IcebergTypes.storedFields(schema.columns()),
            PartitionTransforms.of(
                Objects.requireNonNull(write.table().specs().get(data.specId()))),
            data.fanout(),
            Math.max(1, data.targetSize()),
            parquet);
    Set<Integer> withoutStatistics = new HashSet<>(parquet.columns().keySet());
    withoutStatistics.removeIf(
        id -> Objects.requireNonNull(parquet.columns().get(id)).statistics());
    DataPlan plan =
        new DataPlan(schema, rowType(data), data.specId(), Encoded.of(spec), withoutStatistics);
    // Creating a builder checks the types: it throws for one that it cannot put in a batch.
    new BatchBuilder(plan.rowType).close();
    NativeWriter.check(plan.spec);
    stock.check(schema, plan.rowType, properties);
    return plan;
  }

  /**
   * The Spark types of the columns to write. The incoming rows' types come first, since rows may
   * hold narrower integers than the table. The table's schema supplies the remaining columns, since
   * on Spark 4 rows lack the row lineage columns.
   */
  private static StructType rowType(Data data) {
    StructField[] fields = SparkSchemaUtil.convert(data.schema()).fields();
    if (data.rowType() != null) {
      System.arraycopy(
          data.rowType().fields(), 0, fields, 0, Math.min(fields.length, data.rowType().size()));
    }
    return new StructType(fields);
  }
}
