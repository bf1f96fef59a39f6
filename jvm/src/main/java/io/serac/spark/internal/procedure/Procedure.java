package io.serac.spark.internal.procedure;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** A procedure in {@code serac.system}, independent of how each Spark version calls procedures. */
interface Procedure {
  String CATALOG = "serac";
  String NAMESPACE = "system";

  /** A parameter of a procedure. An optional parameter defaults to null. */
  record Parameter(String name, DataType type, boolean required) {}

  String name();

  String description();

  List<Parameter> parameters();

  StructType resultType();

  /** Runs the procedure. {@code arguments} has a value or null for each parameter, in order. */
  List<Row> call(SparkSession spark, Row arguments);

  /** Returns the table name, which is the first argument of a procedure on a table. */
  static String table(Row arguments) {
    if (arguments.isNullAt(0) || arguments.getString(0).isBlank()) {
      throw new IllegalArgumentException(
          "The argument table must name a table, as in 'catalog.db.t'");
    }
    return arguments.getString(0);
  }

  static List<Procedure> all() {
    return List.of(
        new CheckProcedure(),
        new ConvertEqualityDeletesProcedure(),
        new MaintainProcedure(),
        new ReportProcedure());
  }

  static Procedure named(String namespace, String name) {
    return all().stream()
        .filter(
            procedure ->
                namespace.equalsIgnoreCase(NAMESPACE)
                    && procedure.name().equals(name.toLowerCase(Locale.ROOT)))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "There is no procedure %s.%s.%s. Those in %1$s.%s are: %s"
                        .formatted(
                            CATALOG,
                            namespace,
                            name,
                            NAMESPACE,
                            all().stream()
                                .map(Procedure::name)
                                .collect(Collectors.joining(", ")))));
  }
}
