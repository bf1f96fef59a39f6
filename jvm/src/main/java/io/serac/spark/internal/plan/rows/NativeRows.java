package io.serac.spark.internal.plan.rows;

import io.serac.spark.internal.bridge.NativeBatch;
import io.serac.spark.internal.bridge.UnsafeRows;
import io.serac.spark.internal.catalyst.ColumnSelection;
import io.serac.spark.internal.catalyst.RowSelector;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.plan.operator.Operator;
import io.serac.spark.internal.plan.operator.PhysicalOperator;
import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;
import scala.reflect.ClassTag$;
import scala.runtime.AbstractFunction1;

/**
 * An operator that replaces Spark's columnar-to-row node above a native scan. It always produces
 * {@code UnsafeRow}s. The core lays them out where it can, and Spark's own projection handles the
 * other batches and types.
 */
record NativeRows(ColumnSelection selection) implements Operator {
  @Override
  public String name() {
    return "SeracColumnarToRow";
  }

  @Override
  public List<Attribute> output(List<Attribute> input) {
    return selection.pick(input);
  }

  @Override
  public SparkPlan over(SparkPlan child) {
    return new Exec(this, child);
  }

  private static final class Exec extends PhysicalOperator {
    private static final long serialVersionUID = 1;

    private final ColumnSelection selection;

    Exec(NativeRows operator, SparkPlan child) {
      super(operator, child);
      this.selection = operator.selection;
    }

    @Override
    public Partitioning outputPartitioning() {
      return child().outputPartitioning();
    }

    @Override
    public scala.collection.immutable.List<SortOrder> outputOrdering() {
      return Scala.list(Scala.toJava(child().outputOrdering()));
    }

    @Override
    public RDD<InternalRow> doExecute() {
      return child()
          .executeColumnar()
          .mapPartitions(new ToRows(selection), true, ClassTag$.MODULE$.apply(InternalRow.class));
    }
  }

  private static final class ToRows
      extends AbstractFunction1<Iterator<ColumnarBatch>, Iterator<InternalRow>>
      implements Serializable {
    private static final long serialVersionUID = 1;

    private final ColumnSelection selection;

    ToRows(ColumnSelection selection) {
      this.selection = selection;
    }

    @Override
    public Iterator<InternalRow> apply(Iterator<ColumnarBatch> batches) {
      UnsafeRows nativeRows = new UnsafeRows(selection.indexes());
      RowSelector stockRows = new RowSelector(selection);
      boolean hasLayout =
          selection.output().stream().allMatch(column -> UnsafeRows.canLayOut(column.dataType()));
      return new AbstractIterator<>() {
        private java.util.Iterator<InternalRow> rows = Collections.emptyIterator();

        @Override
        public boolean hasNext() {
          while (!rows.hasNext() && batches.hasNext()) {
            ColumnarBatch batch = batches.next();
            rows =
                hasLayout && batch instanceof NativeBatch whole
                    ? nativeRows.of(whole)
                    : stockRows.rowsOf(batch);
          }
          return rows.hasNext();
        }

        @Override
        public InternalRow next() {
          if (!hasNext()) {
            throw new NoSuchElementException();
          }
          return rows.next();
        }
      };
    }
  }
}
