package io.serac.spark.internal.catalyst;

import io.serac.spark.internal.error.UnsupportedException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.BindReferences;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Metadata;
import scala.Option;
import scala.Some;
import scala.runtime.AbstractPartialFunction;

/**
 * Helpers for inspecting and copying Catalyst's plan nodes from Java. They access a node through
 * its members (the elements of its Scala case class), because constructors differ between Spark
 * releases and vendors.
 */
public final class Plans {
  private Plans() {}

  /**
   * Whether the object is from Iceberg's Spark source. The class is checked by name, since Iceberg
   * may be absent from the class path.
   */
  public static boolean isFromIceberg(Object object) {
    return object.getClass().getName().startsWith("org.apache.iceberg.spark.source.");
  }

  /** Whether {@code plan} scans the files that one of Delta's commands has chosen. */
  public static boolean isDeltaCommandScan(LogicalPlan plan) {
    return plan instanceof LogicalRelation table
        && table.relation() instanceof HadoopFsRelation files
        && files
            .location()
            .getClass()
            .getName()
            .equals("org.apache.spark.sql.delta.files.TahoeBatchFileIndex");
  }

  public static Optional<Scan> icebergScanOf(LogicalPlan plan) {
    Stream<Object> members = plan instanceof LeafNode ? members(plan) : Stream.empty();
    return members
        .filter(Scan.class::isInstance)
        .map(Scan.class::cast)
        .filter(scan -> scan instanceof OwnIcebergScan || isFromIceberg(scan))
        .findFirst();
  }

  /**
   * Whether the expression gives the same result each time. User-defined functions are never
   * trusted, since Spark assumes that they are deterministic unless they declare otherwise. A
   * subquery is trusted only as a bloom filter, which drops no row that its join would keep.
   */
  public static boolean isRepeatable(Expression expression) {
    if (expression instanceof BloomFilterMightContain test) {
      return isRepeatable(test.valueExpression());
    }
    return expression.deterministic()
        && !(expression instanceof SubqueryExpression
            || expression instanceof UserDefinedExpression)
        && expression.children().forall(Plans::isRepeatable);
  }

  public static Stream<Object> members(scala.Product plan) {
    return IntStream.range(0, plan.productArity()).mapToObj(plan::productElement);
  }

  /** The members of one type, including those that are in an {@code Option}. */
  public static <T> Stream<T> membersOfType(scala.Product plan, Class<T> type) {
    return members(plan)
        .map(member -> member instanceof Some<?> some ? some.get() : member)
        .filter(type::isInstance)
        .map(type::cast);
  }

  public static LogicalPlan mapMembers(LogicalPlan plan, UnaryOperator<Object> change) {
    return plan.makeCopy(members(plan).map(change).toArray());
  }

  /** Applies {@code change} from the leaves up, to the nodes that have not been analyzed before. */
  public static LogicalPlan resolveUp(LogicalPlan plan, UnaryOperator<LogicalPlan> change) {
    return plan.resolveOperatorsUp(
        new AbstractPartialFunction<LogicalPlan, LogicalPlan>() {
          @Override
          public boolean isDefinedAt(LogicalPlan node) {
            return true;
          }

          @Override
          public LogicalPlan apply(LogicalPlan node) {
            return change.apply(node);
          }
        });
  }

  /** Copies {@code plan} with {@code replacement} in the place of this very {@code node}. */
  @SuppressWarnings("ReferenceEquality")
  public static LogicalPlan replace(LogicalPlan plan, LogicalPlan node, LogicalPlan replacement) {
    return plan == node
        ? replacement
        : plan.mapChildren(child -> replace(child, node, replacement));
  }

  /** A leaf that gives the rows of {@code query}, as it has been planned already. */
  public static LogicalPlan rowsOf(QueryExecution query) {
    return query
        .sparkSession()
        .internalCreateDataFrame(query.toRdd(), query.analyzed().schema(), false)
        .queryExecution()
        .analyzed();
  }

  /** A column that is not null, with an id of its own. */
  public static Attribute newColumn(String name, DataType type) {
    return new AttributeReference(
        name, type, false, Metadata.empty(), NamedExpression.newExprId(), Scala.list(List.of()));
  }

  /** Gives {@code value} the name and the id of {@code column}. */
  public static NamedExpression alias(Expression value, Attribute column) {
    return new Alias(
        value,
        column.name(),
        column.exprId(),
        Scala.list(List.of()),
        Option.empty(),
        Scala.list(List.of()));
  }

  /** Makes expressions find each of {@code columns} by its place in a row. */
  public static List<Expression> bind(
      List<? extends Expression> expressions, List<Attribute> columns) {
    var input =
        org.apache.spark.sql.catalyst.expressions.package$.MODULE$.AttributeSeq(
            Scala.list(columns));
    return expressions.stream()
        .map(expression -> BindReferences.<Expression>bindReference(expression, input, false))
        .toList();
  }

  /**
   * Copies a file scan with some members replaced. {@code changes} is keyed by the names of
   * constructor parameters, since the parameter list differs between releases and vendors.
   */
  public static SparkPlan copy(FileSourceScanExec scan, Map<String, Object> changes) {
    List<String> names =
        Arrays.stream(scan.getClass().getConstructors()[0].getParameters())
            .map(java.lang.reflect.Parameter::getName)
            .toList();
    if (!names.containsAll(changes.keySet())) {
      throw UnsupportedException.changedBuild("Spark", "its file scan takes " + names);
    }
    Object[] members = members(scan).toArray();
    changes.forEach((name, value) -> members[names.indexOf(name)] = value);
    return tagged(scan.makeCopy(members), scan);
  }

  /**
   * Copies the tags of {@code original} to {@code plan}, and returns {@code plan}. Adaptive query
   * execution (AQE) finds a node's logical plan through its tags.
   */
  public static SparkPlan tagged(SparkPlan plan, SparkPlan original) {
    plan.copyTagsFrom(original);
    return plan;
  }

  /**
   * The table's catalog, namespace and name, if {@code node} is a relation for a table in a
   * catalog.
   */
  public static Optional<List<String>> qualifiedName(Object node) {
    if (!(node instanceof DataSourceV2Relation relation)
        || relation.identifier().isEmpty()
        || relation.catalog().isEmpty()) {
      return Optional.empty();
    }
    List<String> parts = new ArrayList<>(List.of(relation.identifier().get().namespace()));
    parts.add(0, relation.catalog().get().name());
    parts.add(relation.identifier().get().name());
    return Optional.of(parts);
  }
}
