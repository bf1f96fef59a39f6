package io.serac.tests.random;

import io.serac.tests.support.RandomValues;
import io.serac.tests.support.SqlLiterals;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;

/** Makes projections and filters over a table's current schema. */
final class RandomQueries {
  /**
   * Iceberg orders these unlike Spark, so planning by their bounds drops files for both readers.
   */
  private static final Set<TypeID> MISJUDGED = Set.of(TypeID.FLOAT, TypeID.DOUBLE, TypeID.UUID);

  private final Dice dice;
  private final RandomValues values;
  private final List<String> metadataColumns = new ArrayList<>();
  private final List<String> selectable = new ArrayList<>();
  private final List<Column> comparable = new ArrayList<>();

  private record Column(String path, Type type) {}

  private RandomQueries(Dice dice, RandomTable table, List<String> metadata) {
    this.dice = dice;
    this.values = table.values();
    addFields("", table.table().iceberg().schema().asStruct());
    metadataColumns.addAll(metadata);
    selectable.addAll(metadata);
  }

  static RandomQueries of(Dice dice, RandomTable table) {
    List<String> metadata = new ArrayList<>(List.of("_pos", "_file"));
    if (table.hasLineage()) {
      metadata.addAll(List.of("_row_id", "_last_updated_sequence_number"));
    }
    RandomQueries queries = new RandomQueries(dice, table, metadata);
    if (table.hasFileMetrics()) {
      queries.comparable.removeIf(column -> MISJUDGED.contains(column.type().typeId()));
    }
    queries.selectable.addAll(List.of("_spec_id", "_partition", "_deleted"));
    return queries;
  }

  /** Over a Delta table with the same columns. */
  static RandomQueries ofDeltaCopy(Dice dice, RandomTable table) {
    return new RandomQueries(dice, table, List.of("_metadata.row_index", "_metadata.file_size"));
  }

  private void addFields(String prefix, Types.StructType struct) {
    for (Types.NestedField field : struct.fields()) {
      String path = prefix + field.name();
      selectable.add(path);
      if (field.type().isPrimitiveType()) {
        comparable.add(new Column(path, field.type()));
      } else if (field.type().isStructType()) {
        addFields(path + ".", field.type().asStructType());
      } else if (field.type() instanceof Types.ListType list && list.elementType().isStructType()) {
        list.elementType()
            .asStructType()
            .fields()
            .forEach(inner -> selectable.add(path + "." + inner.name()));
      }
    }
  }

  String everything() {
    return "*, " + String.join(", ", metadataColumns);
  }

  String projection() {
    return switch (dice.between(0, 7)) {
      case 0 -> "count(*)";
      case 1, 2 -> everything();
      default -> String.join(", ", dice.some(selectable, 5));
    };
  }

  String filter() {
    return switch (dice.between(0, 8)) {
      case 0, 1 -> "(" + filter() + " AND " + filter() + ")";
      case 2 -> "(" + filter() + " OR " + filter() + ")";
      case 3 -> "NOT (" + filter() + ")";
      default -> dice.oneIn(8) ? metadataCondition() : condition(dice.pick(comparable));
    };
  }

  private String metadataCondition() {
    String column =
        dice.pick(metadataColumns.stream().filter(name -> !name.equals("_file")).toList());
    return column + operator() + dice.between(0, column.endsWith("number") ? 6 : 300);
  }

  private String condition(Column column) {
    String not = dice.oneOf("", " NOT");
    if (column.type().typeId() == TypeID.STRING && dice.oneIn(3)) {
      return column.path() + not + " LIKE '" + dice.oneOf("a", "bc", "zz") + "%'";
    }
    return column.path()
        + switch (dice.between(0, 5)) {
          case 0 -> " IS" + not + " NULL";
          case 1 -> not + " IN (" + constant(column) + ", " + constant(column) + ")";
          default -> operator() + constant(column);
        };
  }

  private String operator() {
    return dice.oneOf(" = ", " <> ", " < ", " <= ", " > ", " >= ", " <=> ");
  }

  private String constant(Column column) {
    return SqlLiterals.of(values.value(column.type()), column.type());
  }
}
