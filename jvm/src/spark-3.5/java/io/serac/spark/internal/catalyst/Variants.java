package io.serac.spark.internal.catalyst;

import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;

/** A stub that lets shared code compile. Spark 3.5 has no variant type, so it is never called. */
public final class Variants {
  private Variants() {}

  public static SpecializedGetters parts(SpecializedGetters row, int ordinal) {
    throw absent();
  }

  public static DataType type() {
    throw absent();
  }

  public static List<Object> path(StructField field) {
    throw absent();
  }

  public static UnaryOperator<Object> cast(StructField field) {
    throw absent();
  }

  private static IllegalStateException absent() {
    return new IllegalStateException("Spark 3.5 has no variant type");
  }
}
