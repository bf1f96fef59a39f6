package io.serac.spark.internal.plan;

import io.serac.spark.internal.Scala;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Applies {@link Picks} to rows that a scan left to stock. Each task has its own copy. */
final class RowPicker implements Function<InternalRow, InternalRow> {
  private static final long serialVersionUID = 1;

  private final Picks picks;
  private transient @Nullable UnsafeProjection projection;

  RowPicker(Picks picks) {
    this.picks = picks;
  }

  @Override
  public InternalRow call(InternalRow row) {
    if (projection == null) {
      List<Expression> references = new ArrayList<>();
      for (Attribute column : picks.output()) {
        references.add(
            new BoundReference(picks.sources().get(references.size()), column.dataType(), true));
      }
      projection = UnsafeProjection.create(Scala.list(references));
    }
    return projection.apply(row);
  }

  Iterator<InternalRow> rowsOf(ColumnarBatch batch) {
    return IntStream.range(0, batch.numRows()).mapToObj(row -> call(batch.getRow(row))).iterator();
  }
}
