package io.serac.spark.internal.iceberg.scan;

import io.serac.spark.internal.bridge.NativeBatch;
import io.serac.spark.internal.bridge.NativeReader;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.fallback.Report;
import io.serac.spark.internal.iceberg.IcebergTypes;
import io.serac.spark.internal.iceberg.io.FileIoSource;
import io.serac.spark.internal.read.ScanRequest;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.FilterSpec;
import io.serac.spark.internal.spec.ScanSpec;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.SparkSchemaUtil;

/**
 * Finds the deleted rows of data files. It reads only the columns that are keys of equality
 * deletes.
 */
public final class DeletedRowScanner implements AutoCloseable {
  public static final Schema POSITION_AND_DELETED =
      new Schema(MetadataColumns.ROW_POSITION, MetadataColumns.IS_DELETED);

  private final TableRead read;
  private final NativeReader reader;

  /** Tasks with the same {@code scanId} share decoded deletes. */
  public DeletedRowScanner(String scanId, Table table, Settings settings) {
    this.read = new TableRead(table, table.io(), POSITION_AND_DELETED);
    ScanSpec spec =
        IcebergSpecs.scan(
            scanId, table, IcebergTypes.fields(POSITION_AND_DELETED.columns()), settings);
    this.reader =
        new ScanRequest(
                Encoded.of(spec),
                Encoded.of(FilterSpec.ofHints(List.of())),
                SparkSchemaUtil.convert(POSITION_AND_DELETED),
                settings,
                Report.unread())
            .open(FileIoSource.of(table.io(), settings));
  }

  /** Passes {@code consumer} each batch of the file's {@code _pos} and {@code _deleted} columns. */
  public void scan(FileScanTask file, Consumer<NativeBatch> consumer) throws IOException {
    reader.open(Encoded.of(IcebergSpecs.split(read, file)));
    for (NativeBatch batch = reader.next(); batch != null; batch = reader.next()) {
      consumer.accept(batch);
    }
  }

  @Override
  public void close() {
    reader.close();
  }
}
