package io.serac.tests.support;

import java.io.IOException;
import java.lang.reflect.Method;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.util.PropertyUtil;

/**
 * Gets exact row counts for both pages and row groups from Iceberg's Parquet writer.
 *
 * <p>Table properties can fix only one of the two, because one interval governs the checks of both.
 * So here the properties fix the pages, and row groups are ended by hand.
 */
final class ExactLayout {
  private static final String MIN_INTERVAL =
      TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT;
  private static final String MAX_INTERVAL =
      TableProperties.PARQUET_ROW_GROUP_CHECK_MAX_RECORD_COUNT;

  private ExactLayout() {}

  static FileAppender<Record> appender(Table table, OutputFile file) throws IOException {
    return Parquet.write(file)
        .forTable(table)
        .set(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, Integer.toString(Integer.MAX_VALUE))
        .set(MIN_INTERVAL, "1")
        .createWriterFunc(GenericParquetWriter::create)
        .build();
  }

  /** What {@link TableBuilder#rowGroupRows} asked for. */
  static int rowGroupRows(Table table) {
    return PropertyUtil.propertyAsInt(table.properties(), MAX_INTERVAL, Integer.MAX_VALUE);
  }

  static void endRowGroup(FileAppender<Record> appender) {
    try {
      Method flush = appender.getClass().getDeclaredMethod("flushRowGroup", boolean.class);
      flush.setAccessible(true);
      flush.invoke(appender, false);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Cannot end a row group of " + appender, e);
    }
  }
}
