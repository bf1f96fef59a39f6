package io.serac.spark.internal.procedure;

import io.serac.spark.internal.iceberg.convert.ConversionCall;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * The {@code convert_equality_deletes} procedure. This class refers to no Iceberg class, so that it
 * can be listed without Iceberg on the class path.
 */
final class ConvertEqualityDeletesProcedure implements Procedure {
  @Override
  public String name() {
    return "convert_equality_deletes";
  }

  @Override
  public String description() {
    return "Turns an Iceberg table's equality deletes into deletion vectors";
  }

  @Override
  public List<Parameter> parameters() {
    return List.of(
        new Parameter("table", DataTypes.StringType, true),
        new Parameter("where", DataTypes.StringType, false),
        new Parameter("branch", DataTypes.StringType, false),
        new Parameter("dry_run", DataTypes.BooleanType, false));
  }

  @Override
  public StructType resultType() {
    return new StructType()
        .add("removed_equality_delete_files_count", DataTypes.LongType, false)
        .add("scanned_data_files_count", DataTypes.LongType, false)
        .add("converted_rows_count", DataTypes.LongType, false)
        .add("added_deletion_vectors_count", DataTypes.LongType, false)
        .add("commits_count", DataTypes.LongType, false);
  }

  @Override
  public List<Row> call(SparkSession spark, Row arguments) {

    boolean dryRun = !arguments.isNullAt(3) && arguments.getBoolean(3);
    var result =
        ConversionCall.run(
            spark,
            Procedure.table(arguments),
            arguments.getString(1),
            arguments.getString(2),
            dryRun);
    return List.of(
        RowFactory.create(
            result.removedEqualityDeleteFiles(),
            result.scannedDataFiles(),
            result.convertedRows(),
            result.addedDeletionVectors(),
            result.commits()));
  }
}
