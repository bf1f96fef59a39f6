package io.serac.spark.internal.iceberg.scan;

import com.fasterxml.jackson.databind.JsonNode;
import io.serac.spark.internal.Filters;
import io.serac.spark.internal.Json;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.spark.SparkV2Filters;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Strategy$;

/**
 * The rows that a reader may drop because Spark would.
 *
 * @param usesResiduals whether each split's residual applies
 * @param lineage a native predicate on the lineage columns, which reach no residual
 */
record RowFilter(boolean usesResiduals, String lineage) implements Serializable {
  static final RowFilter NONE = new RowFilter(false, Filters.ANY_ROW.toString());

  private static final Set<String> LINEAGE =
      Set.of(MetadataColumns.ROW_ID.name(), MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.name());

  static RowFilter ofQuery(
      List<org.apache.spark.sql.catalyst.expressions.Expression> conditions, Schema projection) {
    Expression lineage = Expressions.alwaysTrue();
    for (var condition : conditions) {
      // Dropping rows early would change what a condition such as rand() sees.
      if (!condition.deterministic()) {
        break;
      }
      if (condition.references().nonEmpty()
          && condition.references().forall(column -> LINEAGE.contains(column.name()))) {
        var predicate = DataSourceV2Strategy$.MODULE$.translateFilterV2(condition);
        Expression converted = predicate.isEmpty() ? null : SparkV2Filters.convert(predicate.get());
        lineage = converted == null ? lineage : Expressions.and(lineage, converted);
      }
    }
    return new RowFilter(true, new FilterJson(projection, true).of(lineage).toString());
  }

  JsonNode of(TableRead read, FileScanTask split) {
    JsonNode residual =
        usesResiduals && !isPartitionedByFloat(split)
            ? new FilterJson(read.projection(), read.caseSensitive()).of(split.residual())
            : Filters.ANY_ROW;
    return Json.variant("and", Json.array().add(residual).add(Json.parse(lineage)));
  }

  /** Such a residual was simplified with -0.0 below 0.0, where Spark holds them equal. */
  private static boolean isPartitionedByFloat(FileScanTask split) {
    return split.spec().partitionType().fields().stream()
        .map(field -> field.type().typeId())
        .anyMatch(type -> type == TypeID.FLOAT || type == TypeID.DOUBLE);
  }
}
