package io.serac.spark.internal.delta.write;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.delta.DeltaConfigs;
import org.apache.spark.sql.delta.DeltaOperations.Operation;
import org.apache.spark.sql.delta.DeltaOptions;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.constraints.Constraint;
import org.apache.spark.sql.delta.constraints.Constraints;
import org.apache.spark.sql.delta.constraints.DeltaInvariantCheckerExec;
import scala.Option;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/** The base of {@link NativeTransaction}, with what differs between the lines of Delta. */
abstract class LineTransaction extends OptimisticTransaction {
  LineTransaction(OptimisticTransaction stock) {
    super(stock.deltaLog(), stock.catalogTable(), stock.snapshot());
  }

  /** Returns the new files, or empty if Delta has to write them. */
  abstract Optional<List<FileAction>> writeNatively(WriteRequest request);

  /** The tags of the commit, given Delta's own. */
  abstract Map<String, String> marked(Map<String, String> tags);

  @Override
  public Option<Object> commitImpl(
      Seq<Action> actions, Operation operation, boolean canSkipEmpty, Map<String, String> tags) {
    return super.commitImpl(actions, operation, canSkipEmpty, marked(tags));
  }

  @Override
  public Seq<FileAction> writeFiles(
      Dataset<?> rows,
      Option<DeltaOptions> options,
      boolean isOptimize,
      Seq<Constraint> constraints) {
    return writeNatively(new WriteRequest(rows, options, isOptimize, Scala.toJava(constraints)))
        .<Seq<FileAction>>map(Scala::list)
        .orElseGet(() -> super.writeFiles(rows, options, isOptimize, constraints));
  }

  /** Expressions over rows of {@code columns} that throw Delta's error for a violation. */
  final List<Expression> checksOf(List<Constraint> constraints, List<Attribute> columns) {
    if (hasMethod(Constraints.class, "validateCheckConstraints")) {
      Constraints.validateCheckConstraints(
          spark(), Scala.list(constraints), deltaLog(), metadata().schema());
    }
    var checks =
        DeltaInvariantCheckerExec.buildInvariantChecks(
            Scala.list(columns), Scala.list(constraints), spark());
    return Plans.bind(Scala.toJava(checks), columns);
  }

  /** Whether a data file has the partition columns too. That is the default from Delta 4.4 on. */
  final boolean storesPartitionColumns() {
    return protocol().writerFeatureNames().contains("materializePartitionColumns")
        || (hasMethod(DeltaConfigs.class, "WRITE_PARTITION_COLUMNS_TO_PARQUET")
            && !DeltaConfigs.WRITE_PARTITION_COLUMNS_TO_PARQUET()
                .fromMetaData(metadata())
                .contains(false));
  }

  /** One jar serves several releases of Delta, of which the later have more methods. */
  private static boolean hasMethod(Class<?> type, String name) {
    return Arrays.stream(type.getMethods()).anyMatch(method -> method.getName().equals(name));
  }
}
