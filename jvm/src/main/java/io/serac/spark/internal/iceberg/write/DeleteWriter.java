package io.serac.spark.internal.iceberg.write;

import java.io.Closeable;
import java.io.IOException;
import org.apache.iceberg.io.WriteResult;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DeltaWriter;

/** Records the rows that a task of a merge-on-read command deletes. */
interface DeleteWriter extends Closeable {
  void delete(InternalRow metadata, InternalRow id) throws IOException;

  /** The number of deleted positions that were recorded natively. */
  long nativePositions();

  WriteResult finish() throws IOException;

  void abort() throws IOException;

  /** Leaves deletes to Iceberg's own writer, for position delete files that Serac cannot write. */
  record Stock(DeltaWriter<InternalRow> writer) implements DeleteWriter {
    @Override
    public void delete(InternalRow metadata, InternalRow id) throws IOException {
      writer.delete(metadata, id);
    }

    @Override
    public long nativePositions() {
      return 0;
    }

    @Override
    public WriteResult finish() throws IOException {
      return WriteInternals.get().mergeOnReadResult(writer.commit());
    }

    @Override
    public void abort() throws IOException {
      writer.abort();
    }

    @Override
    public void close() throws IOException {
      writer.close();
    }
  }
}
