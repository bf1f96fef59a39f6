package io.serac.spark.internal.plan.shuffle;

import io.serac.spark.internal.catalyst.Plans;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.spec.KeyedSpec.RowKey;
import io.serac.spark.internal.spec.WriteSpec.Transform;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;

/**
 * The columns that enter a shuffle or a sort: those that are written, and then any others that the
 * keys need. The core applies Iceberg's transforms. Any other key is computed below the shuffle, as
 * a column of its own.
 */
final class CarriedColumns {
  private static final Pattern ICEBERG_FUNCTION =
      Pattern.compile("org\\.apache\\.iceberg\\.spark\\.functions\\.(\\w+)Function\\$.*");

  private final List<NamedExpression> columns;

  CarriedColumns(List<NamedExpression> written) {
    this.columns = new ArrayList<>(written);
  }

  List<NamedExpression> list() {
    return List.copyOf(columns);
  }

  /** Translates the items of a sort or a shuffle, and adds the columns that they need. */
  List<RowKey> keysOf(List<? extends Expression> items) {
    return items.stream().map(this::keyOf).toList();
  }

  private RowKey keyOf(Expression item) {
    Expression value = item instanceof SortOrder order ? order.child() : item;
    Transform transform = Transform.Simple.IDENTITY;
    if (value instanceof StaticInvoke call) {
      List<Expression> arguments = Scala.toJava(call.arguments());
      Optional<Transform> known = transformOf(call.staticObject(), arguments);
      if (known.isPresent()) {
        transform = known.get();
        value = arguments.get(arguments.size() - 1);
      }
    }
    if (value.dataType() instanceof StringType && !value.dataType().equals(DataTypes.StringType)) {
      throw new UnsupportedException("a key has a collation");
    } else if (!value.deterministic()) {
      throw new UnsupportedException("a key is random");
    }
    return item instanceof SortOrder order
        ? new RowKey(
            indexOf(value),
            transform,
            !order.isAscending(),
            order.nullOrdering() instanceof NullsFirst$)
        : new RowKey(indexOf(value), transform, false, false);
  }

  private static Optional<Transform> transformOf(Class<?> function, List<Expression> arguments) {
    Matcher name = ICEBERG_FUNCTION.matcher(function.getName());
    if (!name.matches() || arguments.isEmpty()) {
      return Optional.empty();
    }
    int width =
        arguments.get(0) instanceof Literal first && first.value() instanceof Integer number
            ? number
            : 0;
    return Optional.ofNullable(
        switch (name.group(1)) {
          case "Years" -> Transform.Simple.YEAR;
          case "Months" -> Transform.Simple.MONTH;
          case "Days" -> Transform.Simple.DAY;
          case "Hours" -> Transform.Simple.HOUR;
          case "Bucket" -> width > 0 ? new Transform.Bucket(width) : null;
          case "Truncate" -> width > 0 ? new Transform.Truncate(width) : null;
          default -> null;
        });
  }

  private int indexOf(Expression value) {
    for (int index = 0; index < columns.size(); index++) {
      Expression column = (Expression) columns.get(index);
      if (value.semanticEquals(column instanceof Alias alias ? alias.child() : column)) {
        return index;
      }
    }
    columns.add(
        value instanceof Attribute column
            ? column
            : Plans.alias(value, Plans.newColumn("key", value.dataType())));
    return columns.size() - 1;
  }
}
