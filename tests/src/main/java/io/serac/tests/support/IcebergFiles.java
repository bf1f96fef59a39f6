package io.serac.tests.support;

import static io.serac.tests.support.Io.unchecked;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.parquet.Parquet;

/** Writes data and delete files with Iceberg's own writers, under the table's properties. */
public final class IcebergFiles {
  private final Table table;

  IcebergFiles(Table table) {
    this.table = table;
  }

  /** One file, in the partition of the first row. */
  public DataFile data(List<List<Object>> rows) {
    OutputFile file = newFile();
    PartitionKey partition = table.spec().isPartitioned() ? partitionOf(rows.get(0)) : null;
    return unchecked(
        () -> {
          FileAppender<Record> appender = ExactLayout.appender(table, file);
          DataWriter<Record> writer =
              new DataWriter<>(
                  appender, FileFormat.PARQUET, file.location(), table.spec(), partition, null);
          try (writer) {
            int groupRows = ExactLayout.rowGroupRows(table);
            for (int i = 0; i < rows.size(); i++) {
              if (i > 0 && i % groupRows == 0) {
                ExactLayout.endRowGroup(appender);
              }
              writer.write(toRecord(rows.get(i), table.schema()));
            }
          }
          return writer.toDataFile();
        });
  }

  public List<DataFile> dataByPartition(List<List<Object>> rows) {
    Map<PartitionKey, List<List<Object>>> partitions = new LinkedHashMap<>();
    for (List<Object> row : rows) {
      partitions.computeIfAbsent(partitionOf(row), key -> new ArrayList<>()).add(row);
    }
    return partitions.values().stream().map(this::data).toList();
  }

  /** One Puffin file, with a deletion vector for each data file. */
  public List<DeleteFile> deletionVectors(Map<DataFile, long[]> positions) {
    OutputFileFactory puffins =
        OutputFileFactory.builderFor(table, 0, 0).format(FileFormat.PUFFIN).build();
    return unchecked(
        () -> {
          BaseDVFileWriter writer = new BaseDVFileWriter(puffins, path -> null);
          try (writer) {
            positions.forEach(
                (file, deleted) -> {
                  for (long position : deleted) {
                    writer.delete(file.location(), position, specOf(file), file.partition());
                  }
                });
          }
          return writer.result().deleteFiles();
        });
  }

  /** One position delete file: file-scoped for one data file, else scoped to their partition. */
  public DeleteFile positionDeletes(Map<DataFile, long[]> positions) {
    List<DataFile> targets =
        positions.keySet().stream().sorted(Comparator.comparing(DataFile::location)).toList();
    DataFile first = targets.get(0);
    DeleteFile written =
        unchecked(
            () -> {
              PositionDeleteWriter<Record> writer =
                  Parquet.writeDeletes(newFile())
                      .setAll(table.properties())
                      .withSpec(specOf(first))
                      .withPartition(first.partition())
                      .buildPositionWriter();
              try (writer) {
                PositionDelete<Record> delete = PositionDelete.create();
                for (DataFile target : targets) {
                  for (long position : positions.get(target)) {
                    writer.write(delete.set(target.location(), position));
                  }
                }
              }
              return writer.toDeleteFile();
            });
    return targets.size() > 1
        ? written
        : FileMetadata.deleteFileBuilder(specOf(first))
            .copy(written)
            .withReferencedDataFile(first.location())
            .build();
  }

  /** An equality delete file for every partition, holding just the key columns in schema order. */
  public DeleteFile equalityDeletes(List<String> columns, List<List<Object>> keys) {
    return equalityDeletes(table.schema().select(columns), columns, keys);
  }

  /** As above, from rows of any schema that contains the key columns. */
  public DeleteFile equalityDeletes(Schema schema, List<String> columns, List<List<Object>> rows) {
    PartitionSpec unpartitioned =
        table.specs().values().stream()
            .filter(spec -> spec.fields().isEmpty())
            .findFirst()
            .orElseThrow(() -> new IllegalStateException("The table was never unpartitioned"));
    return writeKeys(
        Parquet.writeDeletes(newFile()).withSpec(unpartitioned), schema, columns, rows);
  }

  /** An equality delete file for the partition that holds the given data file. */
  public DeleteFile equalityDeletesBeside(
      DataFile neighbour, List<String> columns, List<List<Object>> keys) {
    return writeKeys(
        Parquet.writeDeletes(newFile())
            .withSpec(specOf(neighbour))
            .withPartition(neighbour.partition()),
        table.schema().select(columns),
        columns,
        keys);
  }

  private DeleteFile writeKeys(
      Parquet.DeleteWriteBuilder builder,
      Schema schema,
      List<String> columns,
      List<List<Object>> rows) {
    return unchecked(
        () -> {
          EqualityDeleteWriter<Record> writer =
              builder
                  .setAll(table.properties())
                  .rowSchema(schema)
                  .equalityFieldIds(
                      columns.stream().map(column -> schema.findField(column).fieldId()).toList())
                  .createWriterFunc(GenericParquetWriter::create)
                  .buildEqualityWriter();
          try (writer) {
            rows.forEach(row -> writer.write(toRecord(row, schema)));
          }
          return writer.toDeleteFile();
        });
  }

  private PartitionKey partitionOf(List<Object> row) {
    Schema schema = table.schema();
    PartitionKey key = new PartitionKey(table.spec(), schema);
    key.partition(new InternalRecordWrapper(schema.asStruct()).wrap(toRecord(row, schema)));
    return key;
  }

  private PartitionSpec specOf(DataFile file) {
    return table.specs().get(file.specId());
  }

  private OutputFile newFile() {
    String name = UUID.randomUUID() + ".parquet";
    return table.io().newOutputFile(table.locationProvider().newDataLocation(name));
  }

  private static Record toRecord(List<Object> row, Schema schema) {
    return Rows.toRecord(row, schema.asStruct());
  }
}
