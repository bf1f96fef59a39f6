package io.serac.spark.internal.procedure;

import io.serac.spark.internal.procedure.Procedure.Parameter;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedArgumentExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.execution.command.RunnableCommand;
import org.apache.spark.sql.types.DataTypes;
import scala.Enumeration;
import scala.collection.IndexedSeq;
import scala.collection.JavaConverters;
import scala.collection.Seq;

/** The command that runs a procedure on Spark 3.5. Its arguments are checked when it is created. */
final class CallCommand extends LogicalPlan implements RunnableCommand {
  private final Procedure procedure;
  private final Row arguments;
  private final Seq<Attribute> output;

  private CallCommand(Procedure procedure, Row arguments) {
    this.procedure = procedure;
    this.arguments = arguments;
    this.output =
        seq(
            List.copyOf(
                JavaConverters.seqAsJavaList(DataTypeUtils.toAttributes(procedure.resultType()))));
  }

  static CallCommand of(Procedure procedure, List<Expression> given) {
    List<Parameter> parameters = procedure.parameters();
    List<String> names = parameters.stream().map(Parameter::name).toList();
    Object[] values = new Object[names.size()];
    boolean[] isGiven = new boolean[names.size()];
    for (int position = 0; position < given.size(); position++) {
      Expression argument = given.get(position);
      NamedArgumentExpression named = argument instanceof NamedArgumentExpression it ? it : null;
      int index = named == null ? position : names.indexOf(named.key().toLowerCase(Locale.ROOT));
      if (index < 0 || index >= names.size() || isGiven[index]) {
        throw new IllegalArgumentException(
            "The argument %s is unknown or repeated: %s takes %s"
                .formatted(named == null ? argument.sql() : named.key(), procedure.name(), names));
      }
      values[index] = value(parameters.get(index), named == null ? argument : named.value());
      isGiven[index] = true;
    }
    for (int index = 0; index < names.size(); index++) {
      if (parameters.get(index).required() && !isGiven[index]) {
        throw new IllegalArgumentException(
            procedure.name() + " needs the argument " + names.get(index));
      }
    }
    return new CallCommand(procedure, RowFactory.create(values));
  }

  private static Object value(Parameter parameter, Expression argument) {
    if (argument instanceof Literal literal
        && literal.value() instanceof Integer number
        && parameter.type().equals(DataTypes.LongType)) {
      return number.longValue();
    } else if (argument instanceof Literal literal
        && (literal.value() == null || literal.dataType().equals(parameter.type()))) {
      return CatalystTypeConverters.convertToScala(literal.value(), literal.dataType());
    }
    throw new IllegalArgumentException(
        "The argument " + parameter.name() + " must be a " + parameter.type().sql() + " literal");
  }

  private static <T> Seq<T> seq(List<T> items) {
    return JavaConverters.asScalaBuffer(items).toList();
  }

  @Override
  public Seq<Row> run(SparkSession spark) {
    return seq(procedure.call(spark, arguments));
  }

  @Override
  public Seq<Attribute> output() {
    return output;
  }

  @Override
  public String nodeName() {
    return "Call " + procedure.name();
  }

  @Override
  public Seq<LogicalPlan> children() {
    return seq(List.of());
  }

  @Override
  public LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children) {
    return this;
  }

  /** Spark copies each plan to look for it among the cached ones, if there are any. */
  @Override
  public LogicalPlan makeCopy(Object[] members) {
    return this;
  }

  @Override
  public LogicalPlan clone() {
    return this;
  }

  @Override
  public Seq<Enumeration.Value> nodePatterns() {
    return seq(List.of(TreePattern.COMMAND()));
  }

  @Override
  @SuppressWarnings("checkstyle:MethodName") // how Scala would set the trait's constant
  public void org$apache$spark$sql$catalyst$plans$logical$Command$_setter_$nodePatterns_$eq(
      Seq<Enumeration.Value> patterns) {}

  @Override
  public int productArity() {
    return 1;
  }

  @Override
  public Object productElement(int index) {
    return arguments;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof CallCommand;
  }
}
