package io.serac.spark.internal.plan.scan;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.iceberg.changes.ChangeScan;
import io.serac.spark.internal.iceberg.changes.ChangeStream;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Strategy$;
import org.apache.spark.sql.execution.datasources.v2.MicroBatchScanExec;
import scala.Option;

/**
 * Plans one micro-batch of a change feed. Spark pushes nothing into a stream's scan, so the columns
 * and the conditions go in here.
 */
final class ChangeBatch {
  private ChangeBatch() {}

  /** The class of {@code relation} differs between Spark's lines, so its members go by type. */
  static SparkPlan plan(
      LogicalPlan relation,
      List<NamedExpression> projection,
      List<Expression> conditions,
      Settings settings) {
    ChangeStream stream =
        Plans.membersOfType(relation, ChangeStream.class).findFirst().orElseThrow();
    List<Offset> offsets = Plans.membersOfType(relation, Offset.class).toList();
    Offset start = offsets.get(0);
    Offset end = offsets.get(1);

    AttributeSet used =
        AttributeSet.apply(
            Scala.list(
                Stream.concat(projection.stream().map(Expression.class::cast), conditions.stream())
                    .toList()));
    Map<String, Attribute> wanted = new LinkedHashMap<>();
    Scala.toJava(relation.output()).stream()
        .filter(used::contains)
        .forEach(column -> wanted.put(column.name(), column));
    List<Predicate> predicates =
        conditions.stream()
            .takeWhile(Expression::deterministic)
            .map(DataSourceV2Strategy$.MODULE$::translateFilterV2)
            .filter(Option::isDefined)
            .map(Option::get)
            .toList();
    ChangeScan changes =
        stream.scan(
            start,
            end,
            DataTypeUtils.fromAttributes(Scala.list(List.copyOf(wanted.values()))),
            predicates);
    List<Attribute> output =
        Arrays.stream(changes.readSchema().fieldNames()).map(wanted::get).toList();
    Scan scan =
        ScanStrategy.wrap(changes, changes.tableName(), output, conditions, settings).orElseThrow();

    SparkPlan rows =
        new MicroBatchScanExec(
            Scala.list(output),
            scan,
            stream.reading(scan),
            start,
            end,
            Option.empty(),
            Option.empty());
    SparkPlan filtered =
        conditions.stream()
            .reduce(And::new)
            .<SparkPlan>map(all -> new FilterExec(all, rows))
            .orElse(rows);
    return new ProjectExec(Scala.list(projection), filtered);
  }
}
