package io.serac.spark.internal.plan.changes;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.iceberg.changes.ChangeTable;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Concat;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.CreateMap;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MapFromArrays;
import org.apache.spark.sql.catalyst.expressions.MapKeys;
import org.apache.spark.sql.catalyst.expressions.MapValues;
import org.apache.spark.sql.catalyst.expressions.NamedArgumentExpression;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;

/**
 * Lets {@code create_changelog_view} take {@code _row_id} as an identifier column. The procedure
 * knows only a table's ordinary columns, so its call gets the option that makes this one of them.
 */
public final class ChangelogViewRule extends Rule<LogicalPlan> {
  private static final int OPTIONS = 2;
  private static final int IDENTIFIERS = 4;

  private final SparkSession session;

  public ChangelogViewRule(SparkSession session) {
    this.session = session;
  }

  /**
   * The node of a call is Spark's on one line and Iceberg's on the other, with the same members.
   */
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!plan.nodeName().equals("Call") || !isChangelogView(plan.productElement(0))) {
      return plan;
    }
    @SuppressWarnings("unchecked")
    List<Expression> arguments =
        Scala.toJava((scala.collection.Seq<Expression>) plan.productElement(1));
    int identifiers = indexOf(arguments, "identifier_columns", IDENTIFIERS);
    int options = indexOf(arguments, "options", OPTIONS);
    if (identifiers < 0
        || !mentions(arguments.get(identifiers), ChangeTable.ROW_ID)
        || (options >= 0 && mentions(arguments.get(options), ChangeTable.KEYED_BY_ROW_ID))
        || !ChangeTable.isEnabled(session)) {
      return plan;
    }
    if (options < 0) {
      arguments.add(
          new NamedArgumentExpression(
              "options", withOption(Literal.create(null, DataTypes.NullType))));
    } else if (arguments.get(options) instanceof NamedArgumentExpression named) {
      arguments.set(options, new NamedArgumentExpression(named.key(), withOption(named.value())));
    } else {
      arguments.set(options, withOption(arguments.get(options)));
    }
    return Scala.copy(plan, "args", Scala.list(arguments));
  }

  private static boolean isChangelogView(Object procedure) {
    return procedure.getClass().getSimpleName().equals("CreateChangelogViewProcedure")
        || (procedure instanceof LeafNode
            && procedure.toString().toLowerCase(Locale.ROOT).contains("create_changelog_view"));
  }

  private static int indexOf(List<Expression> arguments, String name, int position) {
    return IntStream.range(0, arguments.size())
        .filter(
            index ->
                arguments.get(index) instanceof NamedArgumentExpression named
                    ? named.key().equalsIgnoreCase(name)
                    : index == position)
        .findFirst()
        .orElse(-1);
  }

  private static boolean mentions(Expression argument, String text) {
    return argument.exists(
        part -> part instanceof Literal literal && text.equals(String.valueOf(literal.value())));
  }

  /**
   * Adds the option to a map that may be null. Spark would not take {@code map_concat} as constant.
   */
  private static Expression withOption(Expression given) {
    DataType type = DataTypes.createMapType(DataTypes.StringType, DataTypes.StringType);
    Expression none = new CreateMap(Scala.list(List.of()), true);
    Expression options =
        new Coalesce(Scala.list(List.of(new Cast(given, type, Option.empty()), none)));
    return new MapFromArrays(
        append(new MapKeys(options), ChangeTable.KEYED_BY_ROW_ID),
        append(new MapValues(options), "true"));
  }

  private static Expression append(Expression texts, String text) {
    Expression last =
        new CreateArray(Scala.list(List.of(Literal.create(text, DataTypes.StringType))), false);
    return new Concat(Scala.list(List.of(texts, last)));
  }
}
