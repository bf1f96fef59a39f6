package io.serac.tests.support;

import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;

/** Describes a test table: by default unpartitioned, of format version 3, and merge-on-read. */
public final class TableBuilder {
  private final Schema schema;
  private final Map<String, String> properties = new HashMap<>();
  private PartitionSpec spec = PartitionSpec.unpartitioned();

  TableBuilder(Schema schema) {
    this.schema = schema;
    version(3).rowLevelMode("merge-on-read");
  }

  public TableBuilder property(String key, Object value) {
    properties.put(key, value.toString());
    return this;
  }

  public TableBuilder version(int formatVersion) {
    return property(TableProperties.FORMAT_VERSION, formatVersion);
  }

  public TableBuilder rowLevelMode(String mode) {
    return property(TableProperties.DELETE_MODE, mode)
        .property(TableProperties.UPDATE_MODE, mode)
        .property(TableProperties.MERGE_MODE, mode);
  }

  public TableBuilder partitionedBy(UnaryOperator<PartitionSpec.Builder> fields) {
    spec = fields.apply(PartitionSpec.builderFor(schema)).build();
    return this;
  }

  /** Ends each row group after exactly this many rows. */
  public TableBuilder rowGroupRows(int rows) {
    return property(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, 1)
        .property(TableProperties.PARQUET_ROW_GROUP_CHECK_MIN_RECORD_COUNT, rows)
        .property(TableProperties.PARQUET_ROW_GROUP_CHECK_MAX_RECORD_COUNT, rows);
  }

  /** Ends each page after exactly this many rows, except in files that Spark writes. */
  public TableBuilder pageRows(int rows) {
    return property(TableProperties.PARQUET_PAGE_ROW_LIMIT, rows);
  }

  public TableBuilder withoutDictionaries() {
    return property("parquet.enable.dictionary", false);
  }

  /** Keeps bounds out of the manifests, so that planning leaves all filtering to the reader. */
  public TableBuilder withoutFileMetrics() {
    return property(TableProperties.DEFAULT_WRITE_METRICS_MODE, "none");
  }

  /** Plans each row group as a task of its own. */
  public TableBuilder taskPerRowGroup() {
    return splitSize(1);
  }

  public TableBuilder splitSize(long bytes) {
    return property(TableProperties.SPLIT_SIZE, bytes);
  }

  /** Packs all files into one task. */
  public TableBuilder oneTask() {
    return property(TableProperties.SPLIT_OPEN_FILE_COST, 0)
        .property(TableProperties.ADAPTIVE_SPLIT_SIZE_ENABLED, false);
  }

  public TestTable create() {
    return TestTable.create(schema, spec, properties);
  }
}
