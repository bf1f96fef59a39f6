package io.serac.spark.internal.iceberg.write;

import static io.serac.spark.internal.iceberg.IcebergReflection.read;

import io.serac.spark.internal.iceberg.IcebergReflection;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.deletes.DeleteGranularity;
import org.apache.iceberg.io.WriteResult;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.write.DeltaWrite;
import org.apache.spark.sql.connector.write.DeltaWriterFactory;
import org.apache.spark.sql.connector.write.RowLevelOperation.Command;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.connector.write.streaming.StreamingWrite;
import org.apache.spark.sql.execution.streaming.sources.MicroBatchWriterFactory;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Gives access, by reflection, to the private parts of Iceberg's writes that Serac needs.
 *
 * <p>Iceberg has two kinds of write. {@code SparkWrite}, called plain here, handles appends,
 * overwrites and copy-on-write commands. {@code SparkPositionDeltaWrite} handles merge-on-read
 * commands, and its "delta" has nothing to do with Delta Lake.
 */
@SuppressWarnings("unchecked")
final class WriteInternals {
  private static final String PLAIN = "SparkWrite";
  private static final String MERGE_ON_READ = "SparkPositionDeltaWrite";
  private static final String CONTEXT = MERGE_ON_READ + "$Context";
  private static final String MERGE_ON_READ_COMMIT = MERGE_ON_READ + "$DeltaTaskCommit";
  private static @Nullable WriteInternals resolved;

  private final Field streamingOwner =
      IcebergReflection.field(PLAIN + "$BaseStreamingWrite", "this$0");
  private final Field streamingFactory =
      IcebergReflection.field(MicroBatchWriterFactory.class, "streamingWriterFactory");
  private final Field epoch = IcebergReflection.field(MicroBatchWriterFactory.class, "epochId");
  private final FactoryFields plainFactory = new FactoryFields(PLAIN + "$WriterFactory");
  private final FactoryFields mergeOnReadFactory =
      new FactoryFields(MERGE_ON_READ + "$PositionDeltaWriteFactory");
  private final Field earlierDeletes =
      IcebergReflection.field(
          MERGE_ON_READ + "$PositionDeltaWriteFactory", "rewritableDeletesBroadcast");
  private final Constructor<?> plainCommit =
      IcebergReflection.constructor(PLAIN + "$TaskCommit", DataFile[].class);
  private final Constructor<?> mergeOnReadCommit =
      IcebergReflection.constructor(MERGE_ON_READ_COMMIT, WriteResult.class);
  private final Method dataFiles = IcebergReflection.method(MERGE_ON_READ_COMMIT, "dataFiles");
  private final Method deleteFiles = IcebergReflection.method(MERGE_ON_READ_COMMIT, "deleteFiles");
  private final Method rewrittenFiles =
      IcebergReflection.method(MERGE_ON_READ_COMMIT, "rewrittenDeleteFiles");
  private final Method referencedFiles =
      IcebergReflection.method(MERGE_ON_READ_COMMIT, "referencedDataFiles");

  private WriteInternals() {}

  static synchronized WriteInternals get() {
    if (resolved == null) {
      resolved = new WriteInternals();
    }
    return resolved;
  }

  /**
   * The settings that Iceberg chose for a write. {@code data} is null for a merge-on-read DELETE,
   * and {@code deletes} is null for a plain write.
   */
  record StockWrite(
      Table table,
      String queryId,
      Map<String, String> properties,
      Map<String, String> snapshotSummary,
      @Nullable Data data,
      @Nullable Deletes deletes) {

    /** The table's properties, overridden by those of the write. */
    Map<String, String> allProperties() {
      Map<String, String> all = new HashMap<>(table.properties());
      all.putAll(properties);
      return all;
    }
  }

  /**
   * The settings for a write's data files. {@code rowType} is null if the incoming rows have the
   * table's own types.
   */
  record Data(
      Schema schema,
      @Nullable StructType rowType,
      FileFormat format,
      int specId,
      long targetSize,
      boolean fanout) {}

  /** The settings for the delete files of a merge-on-read write. */
  record Deletes(
      FileFormat format,
      long targetSize,
      DeleteGranularity granularity,
      StructType rowIdType,
      StructType metadataType,
      @Nullable Scan scan) {}

  StockWrite open(Object write) {
    if (write instanceof DeltaWrite) {
      return openMergeOnRead(write);
    }
    Fields plain =
        new Fields(PLAIN, write instanceof StreamingWrite ? read(streamingOwner, write) : write);
    Data data =
        new Data(
            (Schema) plain.get("writeSchema"),
            (StructType) plain.get("dsSchema"),
            (FileFormat) plain.get("format"),
            (Integer) plain.get("outputSpecId"),
            (Long) plain.get("targetFileSize"),
            (Boolean) plain.get("useFanoutWriter"));
    return plain.toWrite((String) plain.get("queryId"), data, null);
  }

  private static StockWrite openMergeOnRead(Object write) {
    Fields mergeOnRead = new Fields(MERGE_ON_READ, write);
    Fields context = new Fields(CONTEXT, mergeOnRead.get("context"));
    Data data =
        mergeOnRead.get("command") == Command.DELETE
            ? null
            : new Data(
                (Schema) context.get("dataSchema"),
                null,
                (FileFormat) context.get("dataFileFormat"),
                ((Table) mergeOnRead.get("table")).spec().specId(),
                (Long) context.get("targetDataFileSize"),
                (Boolean) context.get("useFanoutWriter"));
    Deletes deletes =
        new Deletes(
            (FileFormat) context.get("deleteFileFormat"),
            (Long) context.get("targetDeleteFileSize"),
            (DeleteGranularity) context.get("deleteGranularity"),
            (StructType) context.get("deleteSparkType"),
            (StructType) context.get("metadataSparkType"),
            (Scan)
                IcebergReflection.readNullable(
                    IcebergReflection.field(MERGE_ON_READ, "scan"), write));
    return mergeOnRead.toWrite((String) context.get("queryId"), data, deletes);
  }

  private record Fields(String owner, Object target) {
    Object get(String name) {
      return read(IcebergReflection.field(owner, name), target);
    }

    StockWrite toWrite(String queryId, @Nullable Data data, @Nullable Deletes deletes) {
      return new StockWrite(
          (Table) get("table"),
          queryId,
          (Map<String, String>) get("writeProperties"),
          (Map<String, String>) get("extraSnapshotMetadata"),
          data,
          deletes);
    }
  }

  /**
   * The fields of one of Iceberg's writer factory classes. The sort order is optional because
   * Iceberg 1.10 does not record it.
   */
  private record FactoryFields(Field table, Optional<Field> sortOrderId) {
    FactoryFields(String owner) {
      this(
          IcebergReflection.field(owner, "tableBroadcast"),
          IcebergReflection.findField(owner, "sortOrderId"));
    }
  }

  private FactoryFields membersOf(Object factory) {
    return factory instanceof DeltaWriterFactory ? mergeOnReadFactory : plainFactory;
  }

  Object factoryWithin(MicroBatchWriterFactory batch) {
    return read(streamingFactory, batch);
  }

  long epoch(MicroBatchWriterFactory batch) {
    return (Long) read(epoch, batch);
  }

  Table table(Object factory) {
    return ((Broadcast<Table>) read(membersOf(factory).table, factory)).value();
  }

  int sortOrderId(Object factory) {
    return membersOf(factory).sortOrderId.map(field -> (Integer) read(field, factory)).orElse(0);
  }

  /** The position deletes that each data file had when it was scanned. */
  Map<String, ? extends Collection<DeleteFile>> earlierDeletes(DeltaWriterFactory factory) {
    var broadcast =
        (Broadcast<Map<String, Collection<DeleteFile>>>)
            IcebergReflection.readNullable(earlierDeletes, factory);
    return broadcast == null ? Map.of() : broadcast.value();
  }

  WriterCommitMessage message(List<DataFile> files) {
    return (WriterCommitMessage)
        IcebergReflection.create(plainCommit, (Object) files.toArray(DataFile[]::new));
  }

  WriterCommitMessage mergeOnReadMessage(WriteResult result) {
    return (WriterCommitMessage) IcebergReflection.create(mergeOnReadCommit, result);
  }

  WriteResult mergeOnReadResult(WriterCommitMessage message) {
    return WriteResult.builder()
        .addDataFiles((DataFile[]) IcebergReflection.call(dataFiles, message))
        .addDeleteFiles((DeleteFile[]) IcebergReflection.call(deleteFiles, message))
        .addRewrittenDeleteFiles((DeleteFile[]) IcebergReflection.call(rewrittenFiles, message))
        .addReferencedDataFiles((CharSequence[]) IcebergReflection.call(referencedFiles, message))
        .build();
  }
}
