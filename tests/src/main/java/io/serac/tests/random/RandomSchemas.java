package io.serac.tests.random;

import io.serac.tests.support.Primitives;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Makes nested schemas, and changes them in every way that Iceberg allows. */
final class RandomSchemas {
  private static final int DEEPEST = 3;
  private static final int WIDEST_DECIMAL = 38;

  private final Dice dice;
  private int lastId;

  RandomSchemas(Dice dice) {
    this.dice = dice;
  }

  /** The first column is always an int, so that there is something to partition and delete by. */
  Schema create() {
    List<NestedField> columns = new ArrayList<>();
    columns.add(field(Types.IntegerType.get()));
    columns.addAll(fields(dice.between(2, 6), DEEPEST));
    return new Schema(columns);
  }

  /** Makes one change at any depth. Fields with the given ids are never dropped. */
  void evolve(Schema schema, UpdateSchema update, Set<Integer> keptIds) {
    NestedField field = dice.pick(structFields(schema));
    String name = schema.findColumnName(field.fieldId());
    Integer parentId = TypeUtil.indexParents(schema.asStruct()).get(field.fieldId());
    String parent = parentId == null ? null : schema.findColumnName(parentId);
    Type siblings = parentId == null ? schema.asStruct() : schema.findType(parentId);
    boolean droppable =
        siblings.asStructType().fields().size() > 1 && !keptIds.contains(field.fieldId());
    Optional<Type.PrimitiveType> wider = promotion(field.type());

    if (wider.isPresent() && !dice.oneIn(3)) {
      update.updateColumn(name, wider.get());
    } else if (droppable && dice.oneIn(3)) {
      update.deleteColumn(name);
      if (dice.oneIn(2)) {
        update.addColumn(parent, field.name(), type(1));
      }
    } else {
      switch (dice.between(0, 3)) {
        case 0 -> update.renameColumn(name, newName());
        case 1 -> update.moveFirst(name).makeColumnOptional(name);
        default -> update.addColumn(parent, newName(), type(2));
      }
    }
  }

  /** Adds a column with an initial default, which needs format version 3. */
  void addDefault(UpdateSchema update) {
    if (dice.oneIn(2)) {
      update.addColumn(newName(), Types.IntegerType.get(), Literal.of(dice.between(-999, 999)));
    } else {
      update.addRequiredColumn(newName(), Types.StringType.get(), Literal.of("bcd"));
    }
  }

  private Optional<Type.PrimitiveType> promotion(Type type) {
    if (type instanceof Types.DecimalType decimal && decimal.precision() < WIDEST_DECIMAL) {
      int precision = dice.between(decimal.precision() + 1, WIDEST_DECIMAL);
      return Optional.of(Types.DecimalType.of(precision, decimal.scale()));
    }
    return switch (type.typeId()) {
      case INTEGER -> Optional.of(Types.LongType.get());
      case FLOAT -> Optional.of(Types.DoubleType.get());
      default -> Optional.empty();
    };
  }

  /** The fields of the table and of its structs, as opposed to elements, keys and values. */
  private static List<NestedField> structFields(Schema schema) {
    return TypeUtil.indexById(schema.asStruct()).values().stream()
        .filter(field -> field.name().matches("f\\d+"))
        .sorted((a, b) -> Integer.compare(a.fieldId(), b.fieldId()))
        .toList();
  }

  private List<NestedField> fields(int count, int depth) {
    return Stream.generate(() -> field(type(depth))).limit(count).toList();
  }

  private NestedField field(Type type) {
    String name = newName();
    return dice.oneIn(4)
        ? NestedField.required(lastId, name, type)
        : NestedField.optional(lastId, name, type);
  }

  private String newName() {
    return "f" + ++lastId;
  }

  private Type type(int depth) {
    if (depth == 0 || !dice.oneIn(3)) {
      return dice.pick(Primitives.TYPES);
    }
    Type inner = type(depth - 1);
    Type key = dice.oneOf(Types.StringType.get(), Types.IntegerType.get(), Types.DateType.get());
    return switch (dice.between(0, 5)) {
      case 0 -> Types.ListType.ofOptional(++lastId, inner);
      case 1 -> Types.ListType.ofRequired(++lastId, inner);
      case 2 -> Types.MapType.ofOptional(++lastId, ++lastId, key, inner);
      default -> Types.StructType.of(fields(dice.between(1, 4), depth - 1));
    };
  }
}
