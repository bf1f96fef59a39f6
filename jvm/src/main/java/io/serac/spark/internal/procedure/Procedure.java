package io.serac.spark.internal.procedure;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** A procedure in {@code serac.system}, apart from how each Spark line calls one. */
interface Procedure {
  String CATALOG = "serac";
  String NAMESPACE = "system";

  /** One that is not required is null by default. */
  record Parameter(String name, DataType type, boolean required) {}

  String name();

  String description();

  List<Parameter> parameters();

  StructType resultType();

  /** {@code arguments} has a value or null for each parameter. */
  Row call(SparkSession spark, Row arguments);

  /** Each procedure's first argument. */
  static String table(Row arguments) {
    if (arguments.isNullAt(0) || arguments.getString(0).isBlank()) {
      throw new IllegalArgumentException(
          "The argument table must name a table, as in 'catalog.db.t'");
    }
    return arguments.getString(0);
  }

  static List<Procedure> all() {
    return List.of(new CheckProcedure(), new ConvertEqualityDeletesProcedure());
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
