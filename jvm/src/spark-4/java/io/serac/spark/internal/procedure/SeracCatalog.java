package io.serac.spark.internal.procedure;

import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.ProcedureCatalog;
import org.apache.spark.sql.connector.catalog.procedures.BoundProcedure;
import org.apache.spark.sql.connector.catalog.procedures.ProcedureParameter;
import org.apache.spark.sql.connector.catalog.procedures.UnboundProcedure;
import org.apache.spark.sql.connector.read.LocalScan;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** A catalog of Serac's procedures, and of no tables. */
public final class SeracCatalog implements ProcedureCatalog {
  private String name = Procedure.CATALOG;

  @Override
  public void initialize(String given, CaseInsensitiveStringMap options) {
    name = given;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public UnboundProcedure loadProcedure(Identifier identifier) {
    return new Call(Procedure.named(String.join(".", identifier.namespace()), identifier.name()));
  }

  @SuppressWarnings("MissingOverride") // Spark 4.0 lacks the method
  public Identifier[] listProcedures(String[] namespace) {
    return Procedure.all().stream()
        .filter(procedure -> String.join(".", namespace).equalsIgnoreCase(Procedure.NAMESPACE))
        .map(procedure -> Identifier.of(namespace, procedure.name()))
        .toArray(Identifier[]::new);
  }

  private record Call(Procedure procedure) implements UnboundProcedure, BoundProcedure {
    @Override
    public String name() {
      return procedure.name();
    }

    @Override
    public String description() {
      return procedure.description();
    }

    @Override
    public BoundProcedure bind(StructType arguments) {
      return this;
    }

    @Override
    public ProcedureParameter[] parameters() {
      return procedure.parameters().stream()
          .map(
              parameter -> {
                ProcedureParameter.Builder builder =
                    ProcedureParameter.in(parameter.name(), parameter.type());
                return (parameter.required() ? builder : builder.defaultValue("NULL")).build();
              })
          .toArray(ProcedureParameter[]::new);
    }

    @Override
    public boolean isDeterministic() {
      return false;
    }

    @Override
    public Iterator<Scan> call(InternalRow input) {
      StructType types = new StructType();
      for (Procedure.Parameter parameter : procedure.parameters()) {
        types = types.add(parameter.name(), parameter.type());
      }
      List<Row> result =
          procedure.call(
              SparkSession.active(), (Row) CatalystTypeConverters.convertToScala(input, types));
      return List.<Scan>of(new Outcome(procedure.resultType(), result)).iterator();
    }
  }

  private record Outcome(StructType readSchema, List<Row> result) implements LocalScan {
    @Override
    public InternalRow[] rows() {
      var toInternal = CatalystTypeConverters.createToCatalystConverter(readSchema);
      return result.stream().map(toInternal::apply).toArray(InternalRow[]::new);
    }
  }
}
