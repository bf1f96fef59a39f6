package io.serac.spark.internal.iceberg.changes;

import io.serac.spark.internal.catalyst.Forwarding;
import io.serac.spark.internal.iceberg.IcebergReflection;
import io.serac.spark.internal.iceberg.scan.DeletedRowScanner;
import io.serac.spark.internal.iceberg.scan.TableRead;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import org.apache.iceberg.BaseScanTaskGroup;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.ScanTaskGroup;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.longlong.Roaring64Bitmap;

/**
 * Reads tasks of the feed with Iceberg's row reader, for what cannot be read natively. A row may
 * have more columns than the scan, after the scan's own.
 */
final class ChangeRows implements PartitionReader<InternalRow> {
  /** Reads the feed's input partitions as rows. */
  record Factory() implements PartitionReaderFactory {
    @Override
    public PartitionReader<InternalRow> createReader(InputPartition input) {
      ChangePartition partition = (ChangePartition) input;
      return new ChangeRows(partition.read(), partition.tasks());
    }
  }

  private final TableRead read;
  private final Iterator<ChangeTask> tasks;
  private final List<NestedField> constants;

  /** The scan's other columns, and {@code _pos}. */
  private final Schema stored;

  private final int positionColumn;
  private final JoinedRow row = new JoinedRow();
  private @Nullable PartitionReader<InternalRow> reader;
  private LongPredicate isWanted = position -> true;

  ChangeRows(TableRead read, List<ChangeTask> tasks) {
    this.read = read;
    this.tasks = tasks.iterator();
    List<NestedField> columns = new ArrayList<>(read.projection().columns());
    this.constants = columns.stream().filter(Change.CONSTANTS::contains).toList();
    columns.removeAll(constants);
    if (!columns.contains(MetadataColumns.ROW_POSITION)) {
      columns.add(MetadataColumns.ROW_POSITION);
    }
    this.stored = new Schema(columns);
    this.positionColumn = columns.indexOf(MetadataColumns.ROW_POSITION);
  }

  @Override
  public boolean next() throws IOException {
    while (!nextInTask()) {
      close();
      if (!tasks.hasNext()) {
        return false;
      }
      ChangeTask task = tasks.next();
      isWanted = task.only().isEmpty() ? position -> true : namedRows(task)::contains;
      Object[] values =
          constants.stream()
              .map(task.change()::valueOf)
              .map(CatalystTypeConverters::convertToCatalyst)
              .toArray();
      row.withLeft(new GenericInternalRow(values));
      reader = open(task, task.hidden(), stored);
    }
    return true;
  }

  private boolean nextInTask() throws IOException {
    while (reader != null && reader.next()) {
      if (isWanted.test(reader.get().getLong(positionColumn))) {
        row.withRight(reader.get());
        return true;
      }
    }
    return false;
  }

  private Roaring64Bitmap namedRows(ChangeTask task) throws IOException {
    Roaring64Bitmap named = new Roaring64Bitmap();
    try (PartitionReader<InternalRow> marked =
        open(task, task.only(), DeletedRowScanner.POSITION_AND_DELETED)) {
      while (marked.next()) {
        if (marked.get().getBoolean(1)) {
          named.addLong(marked.get().getLong(0));
        }
      }
    }
    return named;
  }

  /** The reader's constructor differs in every Iceberg release, so its arguments go by type. */
  @SuppressWarnings("unchecked")
  private PartitionReader<InternalRow> open(
      ChangeTask task, List<DeleteFile> deletes, Schema columns) {
    FileScanTask split =
        Forwarding.of(
            FileScanTask.class, task.split(), Map.of("deletes", (arguments, original) -> deletes));
    Constructor<?> constructor = IcebergReflection.longestConstructor("RowDataReader");
    List<Class<?>> types = List.of(constructor.getParameterTypes());
    // Iceberg's cache of deletes stays off, since it ignores the order of a key's columns.
    Map<Class<?>, Object> byType =
        Map.of(
            Table.class,
            read.table(),
            FileIO.class,
            read.io(),
            ScanTaskGroup.class,
            new BaseScanTaskGroup<>(List.of(split)),
            Schema.class,
            read.table().schema(),
            boolean.class,
            false);
    Object[] arguments = types.stream().map(byType::get).toArray();
    arguments[types.lastIndexOf(Schema.class)] = columns;
    return (PartitionReader<InternalRow>) IcebergReflection.create(constructor, arguments);
  }

  @Override
  public InternalRow get() {
    return row;
  }

  @Override
  public void close() throws IOException {
    PartitionReader<InternalRow> finished = reader;
    reader = null;
    if (finished != null) {
      finished.close();
    }
  }
}
