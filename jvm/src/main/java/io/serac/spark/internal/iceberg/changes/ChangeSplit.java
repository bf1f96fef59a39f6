package io.serac.spark.internal.iceberg.changes;

import io.serac.spark.internal.iceberg.IcebergTypes;
import io.serac.spark.internal.iceberg.scan.IcebergReader;
import io.serac.spark.internal.iceberg.scan.IcebergReaderFactory;
import io.serac.spark.internal.iceberg.scan.IcebergScans;
import io.serac.spark.internal.iceberg.scan.IcebergSpecs;
import io.serac.spark.internal.iceberg.scan.SplitDeletes;
import io.serac.spark.internal.iceberg.scan.TableRead;
import io.serac.spark.internal.read.Batches;
import io.serac.spark.internal.read.RowBatcher;
import io.serac.spark.internal.read.ScanRequest;
import io.serac.spark.internal.read.Split;
import io.serac.spark.internal.spec.Delete;
import io.serac.spark.internal.spec.Generated;
import io.serac.spark.internal.spec.SplitSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Adapts a task of the feed to the native reader. */
record ChangeSplit(ChangeTask task, TableRead read, ScanRequest request) implements Split {
  /** Opens the feed's input partitions natively. */
  record Opener() implements IcebergReaderFactory.Opener {
    @Override
    public IcebergReader open(ScanRequest request, InputPartition input) {
      ChangePartition partition = (ChangePartition) input;
      TableRead read = partition.read();
      return new IcebergReader(
          request,
          read,
          partition.tasks().stream().map(task -> new ChangeSplit(task, read, request)).toList());
    }
  }

  @Override
  public String location() {
    return task.split().file().location();
  }

  @Override
  public void begin() {
    InputFileBlockHolder.set(location(), task.split().start(), task.split().length());
  }

  @Override
  public SplitSpec toSpec() {
    FileScanTask split = task.split();
    IcebergScans.checkFiles(split);
    List<Delete> deletes =
        new ArrayList<>(SplitDeletes.of(read, split, task.hidden(), "hidden in " + task.change()));
    if (!task.only().isEmpty()) {
      deletes.add(
          new Delete.AllBut(
              SplitDeletes.of(read, split, task.only(), "named in " + task.change())));
    }
    Map<Integer, Generated> constants = new HashMap<>();
    for (NestedField column : Change.CONSTANTS) {
      constants.put(
          column.fieldId(),
          new Generated.Constant(
              IcebergTypes.literal(column.type(), task.change().valueOf(column))));
    }
    return IcebergSpecs.split(read, split, deletes, constants);
  }

  @Override
  public Batches openOnStock() {
    ChangeRows rows = new ChangeRows(read, List.of(task));
    RowBatcher batcher = new RowBatcher(request.schema(), request.settings().batchSize());
    return new Batches() {
      @Override
      public @Nullable ColumnarBatch next() throws IOException {
        return batcher.next(() -> rows.next() ? rows.get() : null);
      }

      @Override
      public void close() throws IOException {
        rows.close();
      }
    };
  }
}
