package io.serac.spark.internal.plan.write;

import io.serac.spark.internal.bridge.NativeDeletionVectors;
import io.serac.spark.internal.bridge.PickedColumns;
import io.serac.spark.internal.write.BatchHandOff;
import io.serac.spark.internal.write.FileNumbers;
import java.io.Serializable;
import java.util.Iterator;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Collects one task's deleted positions for {@link CollectPositions}. It is public because
 * generated code calls it.
 */
public final class PositionCollector {
  /**
   * What a task needs to make its collector.
   *
   * @param first the index in the input of the first column that {@code operator} counts from
   * @param input the types of that column and those after it
   */
  public record Factory(CollectPositions operator, int first, StructType input, SQLMetric masked)
      implements Serializable {

    public PositionCollector create() {
      return new PositionCollector(this);
    }

    StructType output() {
      StructField[] fields = input.fields().clone();
      fields[operator.position()] =
          DataTypes.createStructField("positions", DataTypes.BinaryType, false);
      return new StructType(fields);
    }
  }

  private final Factory layout;
  private final NativeDeletionVectors vectors;

  /**
   * The files seen so far, each with its first row. The columns other than the position are the
   * same in all rows of a file.
   */
  private final FileNumbers<Object[]> files = new FileNumbers<>();

  private @Nullable UTF8String lastPath;
  private int file;

  private PositionCollector(Factory layout) {
    this.layout = layout;
    this.vectors = new NativeDeletionVectors(layout.operator.memoryMax());
  }

  /**
   * Makes the file at {@code path} the current one. Returns false if the file is new, in which case
   * the caller must call {@link #addFile}. Paths are first compared by identity, since a native
   * scan returns the same object for all rows of a batch.
   */
  @SuppressWarnings("ReferenceEquality")
  public boolean selectFile(UTF8String path) {
    if (path != lastPath) {
      file = files.find(path);
      lastPath = file == FileNumbers.UNKNOWN ? null : path;
    }
    return file != FileNumbers.UNKNOWN;
  }

  public void addFile(Object[] firstRow) {
    for (int i = 0; i < firstRow.length; i++) {
      firstRow[i] = InternalRow.copyValue(firstRow[i]);
    }
    file = files.add((UTF8String) firstRow[layout.operator.file()], firstRow);
  }

  public void add(long position) {
    vectors.add(file, position);
  }

  /** Returns one row for each file, with the bitmap of its positions. */
  public Iterator<InternalRow> finish() {
    UnsafeProjection toBinary = UnsafeProjection.create(layout.output());
    return IntStream.range(0, files.size())
        .<InternalRow>mapToObj(
            number -> {
              Object[] row = files.detail(number).clone();
              row[layout.operator.position()] = vectors.take(number);
              return toBinary.apply(new GenericInternalRow(row));
            })
        .iterator();
  }

  /**
   * Adds all of {@code rows}, which may be hand-offs of batches, and returns {@link #finish}. This
   * is used when the plan runs without generated code.
   */
  public Iterator<InternalRow> collect(Iterator<InternalRow> rows) {
    rows.forEachRemaining(this::addRowOrBatch);
    return finish();
  }

  void addRowOrBatch(InternalRow row) {
    BatchHandOff handOff = BatchHandOff.from(row);
    if (handOff == null) {
      selectFileOf(row);
      add(row.getLong(layout.first + layout.operator.position()));
    } else if (handOff.numRows() > 0 && !addNatively(handOff)) {
      handOff.rows().forEachRemaining(this::addRowOrBatch);
    }
  }

  private boolean addNatively(BatchHandOff handOff) {
    PickedColumns columns = handOff.nativeColumns();
    selectFileOf(handOff.rows().next());
    int path = layout.first + layout.operator.file();
    if (columns == null
        || !vectors.add(file, columns, path, layout.first + layout.operator.position())) {
      return false;
    }
    layout.masked.add(handOff.numRows());
    return true;
  }

  private void selectFileOf(InternalRow row) {
    if (!selectFile(row.getUTF8String(layout.first + layout.operator.file()))) {
      addFile(
          IntStream.range(0, layout.input.size())
              .mapToObj(i -> row.get(layout.first + i, layout.input.fields()[i].dataType()))
              .toArray());
    }
  }
}
