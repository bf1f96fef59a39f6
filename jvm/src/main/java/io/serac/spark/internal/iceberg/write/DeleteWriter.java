package io.serac.spark.internal.iceberg.write;

import java.io.Closeable;
import java.io.IOException;
import org.apache.iceberg.io.WriteResult;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DeltaWriter;

/** The half of a merge-on-read task that records deleted rows. */
interface DeleteWriter extends Closeable {
  void delete(InternalRow metadata, InternalRow id) throws IOException;

  /** The positions that were recorded natively. */
  long nativePositions();

  WriteResult finish() throws IOException;

  void abort() throws IOException;

  /** Position delete files, for tables before format version 3. */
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
      return WriteInternals.get().deltaResult(writer.commit());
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
