package io.serac.spark.internal.delta.write;

import io.serac.spark.internal.expression.SparkValues;
import io.serac.spark.internal.spec.Bytes;
import io.serac.spark.internal.spec.Field;
import io.serac.spark.internal.spec.FieldType;
import io.serac.spark.internal.spec.FileResult;
import io.serac.spark.internal.spec.PrimitiveType;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.RebaseDateTime;
import org.apache.spark.sql.execution.datasources.DataSourceUtils;
import org.apache.spark.sql.types.DataTypes;

/**
 * Refuses dates before 1582 and instants before 1900 where Spark does, since readers of the old
 * calendar would take them for others. A file's least value stands for all.
 *
 * @param dates the ids of the fields whose dates are checked
 * @param instants the same for instants
 */
record CalendarCheck(Set<Integer> dates, Set<Integer> instants, boolean int96)
    implements Serializable {

  static CalendarCheck of(List<Field> fields, boolean int96, SparkSession session) {
    Predicate<String> refuses =
        kind ->
            session
                .conf()
                .get("spark.sql.parquet." + kind + "RebaseModeInWrite")
                .equalsIgnoreCase("EXCEPTION");
    return new CalendarCheck(
        refuses.test("datetime") ? idsOf(PrimitiveType.Simple.DATE, fields) : Set.of(),
        refuses.test(int96 ? "int96" : "datetime")
            ? idsOf(new PrimitiveType.Timestamp(true), fields)
            : Set.of(),
        int96);
  }

  private static Set<Integer> idsOf(PrimitiveType type, List<Field> fields) {
    return fields.stream()
        .flatMap(Field::leaves)
        .filter(leaf -> leaf.type().equals(new FieldType.Primitive(type)))
        .map(Field::id)
        .collect(Collectors.toSet());
  }

  /** Throws Spark's own error if {@code file} has such a value. */
  void require(FileResult file) {
    for (FileResult.ColumnResult column : file.columns()) {
      if (column.bounds() == null) {
        continue;
      }
      Bytes least = column.bounds().lower();
      if (dates.contains(column.id())
          && (Integer) SparkValues.valueOf(DataTypes.DateType, least)
              < RebaseDateTime.lastSwitchGregorianDay()) {
        throw DataSourceUtils.newRebaseExceptionInWrite("Parquet");
      } else if (instants.contains(column.id())
          && (Long) SparkValues.valueOf(DataTypes.LongType, least)
              < RebaseDateTime.lastSwitchGregorianTs()) {
        throw DataSourceUtils.newRebaseExceptionInWrite(int96 ? "Parquet INT96" : "Parquet");
      }
    }
  }
}
