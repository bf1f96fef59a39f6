package io.serac.spark.internal.shuffle;

import io.serac.spark.internal.catalyst.Pulled;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;

/** The output of one task's step of a shuffle. */
public interface RowSource extends Pulled.Source<InternalRow> {
  default Iterator<InternalRow> iterator() {
    return Pulled.iterator(this);
  }
}
