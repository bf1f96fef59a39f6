package io.serac.spark.internal.delta;

import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.config.Versions;
import io.serac.spark.internal.error.CorruptFileException;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.files.FileRules;
import io.serac.spark.internal.files.FileScan;
import io.serac.spark.internal.spec.Bytes;
import io.serac.spark.internal.spec.Delete;
import io.serac.spark.internal.spec.Delete.DeltaSource;
import io.serac.spark.internal.spec.FileRef;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.delta.DeltaParquetFileFormat;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.RowIndexFilterType;
import org.apache.spark.sql.delta.actions.DeletionVectorDescriptor;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** What Delta adds to a scan of Parquet files: column mapping and deletion vectors. */
public final class DeltaRules implements FileRules {
  /** The column that Delta adds to a scan to mark deleted rows, which Delta's own filter drops. */
  public static final String IS_DELETED = "__delta_internal_is_row_deleted";

  private static final long serialVersionUID = 1;

  private static final String VECTOR_KEY = "row_index_filter_id_encoded";
  private static final String FILTER_TYPE_KEY = "row_index_filter_type";

  /**
   * The bytes around a vector in its file: a 4-byte length before it and a 4-byte checksum after.
   */
  private static final int FRAME_BYTES = 8;

  private final transient DeltaParquetFileFormat stock;

  private final String location;

  /** Null if the scan applies no deletion vectors. */
  private final @Nullable String tablePath;

  /** Throws {@link UnsupportedException} if the scan that Delta planned stays on stock. */
  public DeltaRules(FileSourceScanExec scan, Settings settings) {
    this.stock = (DeltaParquetFileFormat) scan.relation().fileFormat();
    this.location = FileScan.locationOf(scan);
    FileScan.requireTable(scan, settings);
    Versions.requireDelta(version(), settings);
    if (!stock.optimizationsEnabled()) {
      throw new UnsupportedException("Delta's useMetadataRowIndex is off");
    }
    checkLinkage();
    boolean hasMarker = List.of(scan.requiredSchema().fieldNames()).contains(IS_DELETED);
    this.tablePath = hasMarker ? stock.tablePath().get() : null;
  }

  /** The location of the table that this thread's command changes. */
  public static String tableInTransaction() {
    Option<OptimisticTransaction> active = OptimisticTransaction.getActive();
    return active.isEmpty() ? "unknown" : active.get().deltaLog().dataPath().toString();
  }

  public static String version() {
    return io.delta.package$.MODULE$.VERSION();
  }

  /**
   * Calls the Delta methods that tasks will call, so that an incompatible build of Delta is
   * detected during planning, when the stock scan can still run.
   */
  private static void checkLinkage() {
    String empty = DeletionVectorDescriptor.EMPTY().serializeToBase64();
    source(DeletionVectorDescriptor.deserializeFromBase64(empty), "/");
    if (!VECTOR_KEY.equals(DeltaParquetFileFormat.FILE_ROW_INDEX_FILTER_ID_ENCODED())
        || !FILTER_TYPE_KEY.equals(DeltaParquetFileFormat.FILE_ROW_INDEX_FILTER_TYPE())) {
      throw UnsupportedException.changedBuild("Delta", "it lists deletion vectors in another way");
    }
  }

  @Override
  public String tableName() {
    return location;
  }

  @Override
  public StructType storedSchema(StructType schema) {
    return stock.prepareSchemaForRead(schema);
  }

  @Override
  public Optional<String> deletedMarker() {
    return Optional.ofNullable(tablePath).map(unused -> IS_DELETED);
  }

  @Override
  public boolean hasDeletes(PartitionedFile split) {
    var metadata = split.otherConstantMetadataColumnValues();
    return tablePath != null
        && (metadata.contains(VECTOR_KEY) || metadata.contains(FILTER_TYPE_KEY));
  }

  @Override
  public List<Delete> deletes(PartitionedFile split) {
    return tablePath != null && hasDeletes(split) ? List.of(vector(split, tablePath)) : List.of();
  }

  private static Delete vector(PartitionedFile split, String tablePath) {
    Option<Object> encoded = split.otherConstantMetadataColumnValues().get(VECTOR_KEY);
    Option<Object> use = split.otherConstantMetadataColumnValues().get(FILTER_TYPE_KEY);
    boolean keepsItsRows = use.contains(RowIndexFilterType.IF_NOT_CONTAINED);
    if (encoded.isEmpty() || !(keepsItsRows || use.contains(RowIndexFilterType.IF_CONTAINED))) {
      throw new UnsupportedException("its deletion vector has the use " + use);
    }
    try {
      var descriptor = DeletionVectorDescriptor.deserializeFromBase64((String) encoded.get());
      return new Delete.DeltaVector(source(descriptor, tablePath), keepsItsRows);
    } catch (RuntimeException | AssertionError e) {
      throw new CorruptFileException(split.toPath() + ": invalid deletion vector descriptor: " + e);
    }
  }

  private static DeltaSource source(DeletionVectorDescriptor vector, String tablePath) {
    int offset = vector.offset().isEmpty() ? 0 : (Integer) vector.offset().get();
    if (vector.cardinality() < 0 || vector.sizeInBytes() < 0 || offset < 0) {
      throw new IllegalArgumentException("a number in " + vector + " is negative");
    }
    if (vector.cardinality() == 0) {
      return new DeltaSource.Empty();
    } else if (vector.storageType().equals(DeletionVectorDescriptor.INLINE_DV_MARKER())) {
      if (vector.sizeInBytes() > vector.pathOrInlineDv().length()) {
        throw new IllegalArgumentException("an inline vector is shorter than its size");
      }
      return new DeltaSource.Inline(Bytes.of(vector.inlineData()), vector.cardinality());
    }
    long length = (long) vector.sizeInBytes() + FRAME_BYTES;
    String path = vector.absolutePath(new Path(tablePath)).toString();
    // The log does not list the file's size, so the vector's end stands in for it.
    FileRef file = new FileRef(path, offset + length);
    return new DeltaSource.Stored(new Delete.VectorRef(file, offset, length, vector.cardinality()));
  }
}
