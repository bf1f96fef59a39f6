package io.serac.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;

/**
 * Writes a table as a CDC job does. Each commit adds rows to one partition, deletes earlier rows by
 * their UUID, and deletes one of its own by position.
 */
final class ChangeStream {
  private static final int COMMITS = 1000;
  private static final int PARTITIONS = 10;
  private static final int ROWS = 500;
  private static final int DELETED_KEYS = 50;

  private final Table table;
  private final int commit;
  private final Record partition;

  private ChangeStream(Table table, int commit) {
    this.table = table;
    this.commit = commit;
    this.partition =
        GenericRecord.create(table.spec().partitionType()).copy("shard", commit % PARTITIONS);
  }

  static void write(TableWriter writer) {
    Table table =
        writer
            .create(
                "PARTITIONED BY (shard) " + TableWriter.mergeOnRead(2),
                writer.spark().sql("SELECT '' AS id, 0 AS shard, 0L AS amount LIMIT 0"))
            .load();
    Transaction transaction = table.newTransaction();
    try {
      for (int commit = 0; commit < COMMITS; commit++) {
        ChangeStream changes = new ChangeStream(table, commit);
        DataFile rows = changes.rows();
        transaction
            .newRowDelta()
            .addRows(rows)
            .addDeletes(changes.earlierKeys())
            .addDeletes(changes.firstRowOf(rows))
            .commit();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    transaction.commitTransaction();
  }

  private static String key(int commit, int row) {
    return UUID.nameUUIDFromBytes((commit + "/" + row).getBytes(StandardCharsets.UTF_8)).toString();
  }

  private OutputFile file(String kind) {
    return table
        .io()
        .newOutputFile(table.locationProvider().newDataLocation(kind + commit + ".parquet"));
  }

  private DataFile rows() throws IOException {
    DataWriter<Record> writer =
        Parquet.writeData(file("rows"))
            .forTable(table)
            .withPartition(partition)
            .createWriterFunc(GenericParquetWriter::create)
            .build();
    try (writer) {
      Record blank = GenericRecord.create(table.schema());
      for (int row = 0; row < ROWS; row++) {
        writer.write(
            blank.copy("id", key(commit, row), "shard", commit % PARTITIONS, "amount", (long) row));
      }
    }
    return writer.toDataFile();
  }

  private DeleteFile earlierKeys() {
    Random random = new Random(commit);
    List<Row> keys = new ArrayList<>();
    while (keys.size() < DELETED_KEYS) {
      int earlier = commit - PARTITIONS * random.nextInt(commit / PARTITIONS + 1);
      keys.add(RowFactory.create(key(earlier, random.nextInt(ROWS))));
    }
    return EqualityDeletes.write(
        Parquet.writeDeletes(file("keys")).forTable(table).withPartition(partition),
        table.schema().select("id"),
        keys);
  }

  private DeleteFile firstRowOf(DataFile rows) throws IOException {
    PositionDeleteWriter<Record> writer =
        Parquet.writeDeletes(file("positions"))
            .withSpec(table.spec())
            .withPartition(partition)
            .buildPositionWriter();
    try (writer) {
      writer.write(PositionDelete.<Record>create().set(rows.location(), 0));
    }
    return writer.toDeleteFile();
  }
}
