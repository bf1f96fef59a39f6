package io.serac.spark.internal.procedure;

import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.delta.maintain.DeltaUpkeep;
import io.serac.spark.internal.iceberg.maintain.IcebergUpkeep;
import io.serac.spark.internal.maintain.Maintenance;
import io.serac.spark.internal.maintain.Request;
import io.serac.spark.internal.maintain.Upkeep;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.IntervalUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.CalendarInterval;
import org.apache.spark.unsafe.types.UTF8String;

/** The {@code maintain} procedure, which does whatever maintenance pays for a table. */
final class MaintainProcedure implements Procedure {
  @Override
  public String name() {
    return "maintain";
  }

  @Override
  public String description() {
    return "Does the maintenance that an Iceberg or Delta table needs";
  }

  @Override
  public List<Parameter> parameters() {
    return List.of(
        new Parameter("table", DataTypes.StringType, true),
        new Parameter("dry_run", DataTypes.BooleanType, false),
        new Parameter("where", DataTypes.StringType, false),
        new Parameter("max_bytes", DataTypes.LongType, false),
        new Parameter("retention", DataTypes.StringType, false));
  }

  @Override
  public StructType resultType() {
    DataType figures = DataTypes.createMapType(DataTypes.StringType, DataTypes.LongType, false);
    return new StructType()
        .add("step", DataTypes.StringType, false)
        .add("status", DataTypes.StringType, false)
        .add("reason", DataTypes.StringType, false)
        .add("rewritten_bytes", DataTypes.LongType, false)
        .add("before", figures, false)
        .add("after", figures, true);
  }

  @Override
  public List<Row> call(SparkSession spark, Row arguments) {
    Settings.require(spark, Setting.ENABLED);
    Settings.require(spark, Setting.PROCEDURES);
    long maxBytes = arguments.isNullAt(3) ? Long.MAX_VALUE : arguments.getLong(3);
    if (maxBytes < 0) {
      throw new IllegalArgumentException("The argument max_bytes is negative: " + maxBytes);
    }
    Duration retention = arguments.isNullAt(4) ? null : parse(arguments.getString(4));
    SparkSession session = Procedures.copyOf(spark);
    // The arguments have had their variables replaced, and a column's name or value must stay as it
    // is.
    session.conf().set("spark.sql.variable.substitute", false);
    PinnedTable table = PinnedTable.of(session, Procedure.table(arguments));
    // Iceberg gets the name as it was given, so that one which selects a branch is refused.
    Request request =
        new Request(
            table.isDelta() ? table.name() : Procedure.table(arguments),
            !arguments.isNullAt(1) && arguments.getBoolean(1),
            arguments.getString(2),
            maxBytes,
            retention);
    Upkeep upkeep =
        table.isDelta() ? new DeltaUpkeep(session, request) : new IcebergUpkeep(session, request);
    return Maintenance.run(upkeep, request).stream()
        .map(
            outcome ->
                RowFactory.create(
                    outcome.step(),
                    outcome.status().name().toLowerCase(Locale.ROOT).replace('_', ' '),
                    outcome.reason(),
                    outcome.rewrittenBytes(),
                    outcome.before(),
                    outcome.after()))
        .toList();
  }

  private static Duration parse(String text) {
    CalendarInterval interval = IntervalUtils.safeStringToInterval(UTF8String.fromString(text));
    if (interval == null
        || interval.months != 0
        || interval.extractAsDuration().plusDays(interval.days).isNegative()) {
      throw new IllegalArgumentException(
          "The argument retention must be a time in weeks, days or less, as in '7 days', and is '"
              + text
              + "'");
    }
    return interval.extractAsDuration().plusDays(interval.days);
  }
}
