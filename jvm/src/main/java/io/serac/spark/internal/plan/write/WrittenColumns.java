package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.iceberg.write.IcebergWrite;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Finds the columns of a data file among those of a write's query. */
final class WrittenColumns {
  private static final String OPERATION_COLUMN = "__row_operation";

  private WrittenColumns() {}

  /** For each column of a data file, its index in the query, unless the writer needs rows. */
  static Optional<List<Integer>> of(LogicalPlan query, IcebergWrite write) {
    List<Attribute> columns = Scala.toJava(query.output());
    List<String> names = columns.stream().map(Attribute::name).toList();
    List<String> stored = write.columnNames();
    // The row of a row-level command may also have an operation code and metadata columns.
    List<Integer> written =
        names.size() > stored.size() && names.get(0).equals(OPERATION_COLUMN)
            ? stored.stream().map(name -> onlyIndexOf(name, names)).toList()
            : FeedBatches.allColumns(query);
    return Optional.of(written)
        .filter(indexes -> !indexes.contains(-1))
        .filter(indexes -> write.acceptsBatchesOf(indexes.stream().map(columns::get).toList()));
  }

  /** Like {@link #of}, but throws {@link UnsupportedException} if the writer needs rows. */
  static List<Integer> require(LogicalPlan query, IcebergWrite write) {
    return of(query, write)
        .orElseThrow(() -> new UnsupportedException("the query's columns are not the table's own"));
  }

  private static int onlyIndexOf(String name, List<String> names) {
    return names.indexOf(name) == names.lastIndexOf(name) ? names.indexOf(name) : -1;
  }
}
