package io.serac.spark.internal.plan;

import io.serac.spark.internal.Scala;
import io.serac.spark.internal.Setting;
import io.serac.spark.internal.Settings;
import io.serac.spark.internal.bridge.UnsupportedException;
import io.serac.spark.internal.delta.DeltaScan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.types.StructType;

/**
 * Swaps the scans of Delta tables. It runs on the physical plan, since Delta's planner adds the
 * filter of deleted rows only to a scan whose format it knows.
 */
public final class DeltaScanRule extends Rule<SparkPlan> {

  /** Goes by the name, since Delta may be absent from the class path. */
  private static final String FORMAT = "org.apache.spark.sql.delta.DeltaParquetFileFormat";

  private final SparkSession session;

  public DeltaScanRule(SparkSession session) {
    this.session = session;
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    if (ScanReport.isOne(plan)) {
      return plan;
    } else if (plan instanceof FileSourceScanExec scan) {
      boolean isDeltas = scan.relation().fileFormat().getClass().getName().equals(FORMAT);
      return isDeltas && Settings.isEnabled(session, Setting.READ) ? swap(scan) : scan;
    }
    SparkPlan swapped = plan.mapChildren(this::apply);
    return swapped instanceof ProjectExec project ? withoutDeltasFilter(project) : swapped;
  }

  private SparkPlan swap(FileSourceScanExec stock) {
    Settings settings = Settings.of(session);
    HadoopFsRelation relation = stock.relation();
    return Fallback.attempt(
        settings,
        () -> "the scan of " + relation.location(),
        () -> {
          List<Expression> conditions = Scala.toJava(stock.dataFilters());
          if (List.of(stock.requiredSchema().fieldNames()).contains(DeltaScan.IS_DELETED)
              && conditions.stream().noneMatch(DeltaScanRule::dropsDeletedRows)) {
            throw new UnsupportedException("the query asks for deleted rows");
          }
          DeltaScan scan = new DeltaScan(stock, settings);
          HadoopFsRelation swapped = new NativeFormat(relation.fileFormat(), scan).over(relation);
          return ScanReport.ofNative(scan.metrics()).over(copy(stock, Map.of("relation", swapped)));
        },
        label -> ScanReport.ofStock(label).over(stock));
  }

  /**
   * Delta filters on a column of marks, and reads all of {@code _metadata} to compute it. A native
   * scan needs neither, so both go unless the query itself uses {@code _metadata}.
   */
  private static SparkPlan withoutDeltasFilter(ProjectExec top) {
    if (!(top.child() instanceof FilterExec filter)) {
      return top;
    }
    SparkPlan input =
        filter.child() instanceof ProjectExec metadata ? metadata.child() : filter.child();
    List<Expression> all = conjuncts(filter.condition()).toList();
    FileSourceScanExec scan = ScanReport.scanBelow(input).orElse(null);
    if (scan == null || all.stream().noneMatch(DeltaScanRule::dropsDeletedRows)) {
      return top;
    }
    Optional<Expression> rest = all.stream().filter(part -> !isDeltasOwn(part)).reduce(And::new);
    AttributeSet used =
        rest.map(part -> top.references().$plus$plus(part.references())).orElse(top.references());
    List<Attribute> columns = Scala.toJava(scan.output());
    int stored = scan.requiredSchema().size();
    List<Attribute> output = new ArrayList<>();
    StructType schema = new StructType();
    for (int index = 0; index < stored; index++) {
      if (used.contains(columns.get(index))) {
        output.add(columns.get(index));
        schema = schema.add(scan.requiredSchema().fields()[index]);
      }
    }
    output.addAll(columns.subList(stored, stored + scan.relation().partitionSchema().size()));
    if (!used.subsetOf(AttributeSet.apply(Scala.<Expression>list(output)))) {
      return top;
    }
    List<Expression> conditions =
        Scala.toJava(scan.dataFilters()).stream().filter(part -> !isDeltasOwn(part)).toList();
    Map<String, Object> narrowed =
        Map.of(
            "output",
            Scala.list(output),
            "requiredSchema",
            schema,
            "dataFilters",
            Scala.list(conditions));
    SparkPlan narrow = input.withNewChildren(Scala.list(List.of(copy(scan, narrowed))));
    SparkPlan child =
        rest.map(condition -> tagged(new FilterExec(condition, narrow), filter)).orElse(narrow);
    return top.withNewChildren(Scala.list(List.of(child)));
  }

  private static Stream<Expression> conjuncts(Expression condition) {
    return condition instanceof And and
        ? Stream.concat(conjuncts(and.left()), conjuncts(and.right()))
        : Stream.of(condition);
  }

  private static boolean dropsDeletedRows(Expression condition) {
    return condition instanceof EqualTo test
        && isMark(test.left())
        && test.right() instanceof Literal kept
        && Objects.equals(kept.value(), (byte) 0);
  }

  private static boolean isDeltasOwn(Expression condition) {
    return dropsDeletedRows(condition)
        || (condition instanceof IsNotNull test && isMark(test.child()));
  }

  private static boolean isMark(Expression column) {
    return column instanceof Attribute attribute && attribute.name().equals(DeltaScan.IS_DELETED);
  }

  /**
   * Goes by the names of the constructor's parameters, which differ between releases and vendors.
   */
  private static SparkPlan copy(FileSourceScanExec scan, Map<String, Object> changes) {
    List<String> names =
        Arrays.stream(scan.getClass().getConstructors()[0].getParameters())
            .map(java.lang.reflect.Parameter::getName)
            .toList();
    if (!names.containsAll(changes.keySet())) {
      throw UnsupportedException.changedBuild("Spark", "its file scan takes " + names);
    }
    Object[] members = Plans.members(scan).toArray();
    changes.forEach((name, value) -> members[names.indexOf(name)] = value);
    return tagged(scan.makeCopy(members), scan);
  }

  /** AQE finds a node's logical plan by its tags. */
  private static SparkPlan tagged(SparkPlan plan, SparkPlan original) {
    plan.copyTagsFrom(original);
    return plan;
  }
}
