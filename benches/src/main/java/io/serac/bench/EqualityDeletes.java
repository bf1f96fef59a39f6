package io.serac.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Deletes rows as a change-data-capture stream does. Spark SQL writes no equality deletes. */
final class EqualityDeletes {
  private EqualityDeletes() {}

  /** Shuffles the keys into {@code files} delete files, and commits each on its own. */
  static void commit(Table table, Dataset<Row> keys, int files) {
    Schema keySchema = table.schema().select(keys.columns());
    List<Row> shuffled = new ArrayList<>(keys.collectAsList());
    Collections.shuffle(shuffled, new Random(0));
    for (int file = 0; file < files; file++) {
      List<Row> share =
          shuffled.subList(shuffled.size() * file / files, shuffled.size() * (file + 1) / files);
      String location = table.locationProvider().newDataLocation("deletes-" + file + ".parquet");
      var builder = Parquet.writeDeletes(table.io().newOutputFile(location)).forTable(table);
      table.newRowDelta().addDeletes(write(builder, keySchema, share)).commit();
    }
  }

  /** Each row has the columns of {@code keySchema}, in its order. */
  static DeleteFile write(Parquet.DeleteWriteBuilder file, Schema keySchema, List<Row> keys) {
    try {
      EqualityDeleteWriter<Record> writer =
          file.rowSchema(keySchema)
              .equalityFieldIds(
                  keySchema.columns().stream().map(Types.NestedField::fieldId).toList())
              .createWriterFunc(GenericParquetWriter::create)
              .buildEqualityWriter();
      try (writer) {
        Record record = GenericRecord.create(keySchema);
        for (Row key : keys) {
          for (int column = 0; column < key.size(); column++) {
            record.set(column, key.get(column));
          }
          writer.write(record);
        }
      }
      return writer.toDeleteFile();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
