package io.serac.spark.internal.procedure;

import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.fallback.Report;
import io.serac.spark.internal.plan.report.ReportListener;
import io.serac.spark.internal.procedure.Procedure.Parameter;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** The {@code report} procedure, which lists the application's {@link Report}. */
final class ReportProcedure implements Procedure {
  @Override
  public String name() {
    return "report";
  }

  @Override
  public String description() {
    return "Lists what this application has run natively, and why other work stayed on stock";
  }

  @Override
  public List<Parameter> parameters() {
    return List.of();
  }

  @Override
  public StructType resultType() {
    return new StructType()
        .add("table", DataTypes.StringType, false)
        .add("operation", DataTypes.StringType, false)
        .add("native", DataTypes.BooleanType, false)
        .add("count", DataTypes.LongType, false)
        .add("reason", DataTypes.StringType, true)
        .add("setting", DataTypes.StringType, true);
  }

  @Override
  public List<Row> call(SparkSession spark, Row arguments) {
    Settings.require(spark, Setting.PROCEDURES);
    ReportListener.catchUp(spark);
    List<Row> rows = new ArrayList<>();
    Report.of(spark)
        .value()
        .forEach(
            (entry, count) ->
                rows.add(
                    RowFactory.create(
                        entry.table(),
                        entry.operation(),
                        entry.reason() == null,
                        count,
                        entry.reason(),
                        entry.setting())));
    return rows;
  }
}
