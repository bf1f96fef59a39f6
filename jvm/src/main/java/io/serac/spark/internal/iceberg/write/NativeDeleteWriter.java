package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.write.FileNumbers;
import java.io.IOException;
import java.util.Objects;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Partitioning;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.WriteResult;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.StructProjection;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** Feeds Spark's deleted rows, each with a position or a bitmap, to a {@link PositionWriter}. */
final class NativeDeleteWriter implements DeleteWriter {
  private final Table table;
  private final DeleteColumns columns;
  private final boolean hasBitmaps;
  private final Types.StructType partitionType;
  private final PartitionStruct partitions;
  private final PositionWriter writer;
  private long positions;

  NativeDeleteWriter(PositionWriter writer, DeleteColumns columns, boolean hasBitmaps) {
    this.table = writer.task.table();
    this.columns = columns;
    this.hasBitmaps = hasBitmaps;
    this.partitionType = Partitioning.partitionType(table);
    this.partitions =
        new PartitionStruct(partitionType, (StructType) SparkSchemaUtil.convert(partitionType));
    this.writer = writer;
  }

  @Override
  public void delete(InternalRow metadata, InternalRow id) {
    UTF8String path = id.getUTF8String(columns.file());
    int file = writer.find(path);
    if (file == FileNumbers.UNKNOWN) {
      PartitionSpec spec = table.specs().get(metadata.getInt(columns.specId()));
      file = writer.addFile(path, Objects.requireNonNull(spec), partition(metadata, spec));
    }
    if (hasBitmaps) {
      positions += writer.delete(file, id.getBinary(columns.position()));
    } else {
      writer.delete(file, id.getLong(columns.position()));
      positions++;
    }
  }

  /**
   * The partition under which a data file's deletes are listed. The row's {@code _partition} has
   * the fields of all the table's specs, so it is projected to the data file's own spec.
   */
  private StructLike partition(InternalRow metadata, PartitionSpec spec) {
    StructProjection own = StructProjection.create(partitionType, spec.partitionType());
    return spec.fields().isEmpty()
        ? own
        : own.wrap(partitions.wrap(metadata.getStruct(columns.partition(), partitions.size())));
  }

  @Override
  public long nativePositions() {
    return positions;
  }

  @Override
  public WriteResult finish() throws IOException {
    return writer.finish();
  }

  @Override
  public void abort() {
    writer.abort();
  }

  @Override
  public void close() {
    writer.close();
  }
}
