package io.serac.spark.internal.iceberg.scan;

import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.expression.Hints;
import io.serac.spark.internal.iceberg.IcebergTables;
import io.serac.spark.internal.iceberg.IcebergTypes;
import io.serac.spark.internal.iceberg.ListedFiles;
import io.serac.spark.internal.spec.Expr;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.BaseMetadataTable;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.ScanTask;
import org.apache.iceberg.ScanTaskGroup;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connector.read.LocalScan;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;

/**
 * Decides on the driver whether an Iceberg scan can be native, as far as the table's metadata
 * shows, and builds the scan's reader factory.
 */
public final class IcebergScans {
  /**
   * The scan classes of queries. Spark applies its filters again to their output, so the reader is
   * free to drop rows that fail a filter.
   */
  private static final Set<String> QUERIES =
      Set.of("SparkBatchQueryScan", "SparkIncrementalAppendScan");

  /**
   * The scan classes that feed a rewrite of whole files. The rewrite must keep every live row that
   * its plan keeps, so the reader applies no filter of its own.
   */
  private static final Set<String> REWRITES = Set.of(RewrittenFiles.SCAN_CLASS, "SparkStagedScan");

  private IcebergScans() {}

  /**
   * Returns a factory of native readers for {@code scan}, or empty if the scan reads no data files.
   *
   * @param output the attributes of the scan's columns
   * @param conditions the filters that Spark applies to the rows that the scan returns
   * @throws UnsupportedException if the scan stays on stock
   */
  public static Optional<PartitionReaderFactory> readerFactory(
      Scan scan, List<? extends Attribute> output, List<Expression> conditions, Settings settings) {
    String kind = scan.getClass().getSimpleName();
    if (scan instanceof LocalScan) {
      return Optional.empty();
    } else if (kind.equals("SparkChangelogScan")) {
      // Serac's own scan replaces this one unless a setting forbids it.
      throw new UnsupportedException(
          UnsupportedException.Cause.USER_CHOICE, "the settings leave this changelog to stock");
    } else if (!QUERIES.contains(kind) && !REWRITES.contains(kind)) {
      throw new UnsupportedException(kind + " is an unknown kind of scan");
    }
    ScanInternals iceberg = ScanInternals.get();
    Table table = iceberg.table(scan);
    if (table instanceof BaseMetadataTable) {
      return Optional.empty();
    }
    IcebergTables.require(table, settings);
    Schema projection = iceberg.projection(scan);
    if (!settings.variants()) {
      checkVariants(table, projection);
    }
    for (ScanTaskGroup<?> group : iceberg.taskGroups(scan)) {
      group.tasks().forEach(IcebergScans::checkFiles);
    }
    List<Expr> hints =
        QUERIES.contains(kind) && output.size() == projection.columns().size()
            ? Hints.of(Hints.withoutLate(conditions, IcebergScans::isDeletedMarker), output)
            : List.of();
    var partitions = new StockPartitions(scan.toBatch().createReaderFactory());
    return Optional.of(IcebergReaderFactory.of(table, projection, hints, settings, partitions));
  }

  /**
   * The same for the scan of a stream. The readers drop no row by a filter, since a stream's
   * progress counts the rows that its scan returns.
   */
  public static PartitionReaderFactory streamReaderFactory(Scan scan, Settings settings) {
    Table table = ScanInternals.get().table(scan);
    if (table instanceof BaseMetadataTable) {
      throw new UnsupportedException("the stream reads a metadata table");
    }
    IcebergTables.require(table, settings);
    var partitions = new StockPartitions(ScanInternals.get().stockRowReaders());
    return IcebergReaderFactory.of(
        table, ScanInternals.get().projection(scan), List.of(), settings, partitions);
  }

  /**
   * Whether a native scan may be given exact conditions. A scan of {@code _deleted} takes none,
   * since that column gets its values only after the filter has run.
   */
  public static boolean takesFilters(Scan scan) {
    String kind = scan.getClass().getSimpleName();
    return (QUERIES.contains(kind) || REWRITES.contains(kind))
        && ScanInternals.get().projection(scan).findField(MetadataColumns.IS_DELETED.fieldId())
            == null;
  }

  private static boolean isDeletedMarker(Attribute column) {
    return column.name().equals(MetadataColumns.IS_DELETED.name());
  }

  /**
   * Throws {@link UnsupportedException} unless the scan's position deletes can be read natively.
   */
  public static void checkPositionDeletes(Scan scan) {
    ScanInternals.get().taskGroups(scan).stream()
        .flatMap(group -> group.tasks().stream())
        .flatMap(task -> task.asFileScanTask().deletes().stream())
        .filter(file -> file.content() == FileContent.POSITION_DELETES)
        .forEach(IcebergScans::checkFile);
  }

  /**
   * Refuses to read variants from a table that is set to shred them. Only a file's footer shows for
   * certain whether it is shredded, but this check spares most such tables the slower fallback
   * inside each task.
   */
  private static void checkVariants(Table table, Schema projection) {
    if (PropertyUtil.propertyAsBoolean(table.properties(), "write.parquet.shred-variants", false)
        && IcebergTypes.hasVariants(projection)) {
      throw new UnsupportedException(
          UnsupportedException.Cause.USER_CHOICE,
          Setting.VARIANT.key() + " is false, and the table has shredded variants");
    }
  }

  /** Throws {@link UnsupportedException} unless the task's files can be read natively. */
  public static void checkFiles(ScanTask task) {
    if (!task.isFileScanTask() || task.isDataTask()) {
      throw new UnsupportedException(task.getClass().getSimpleName() + " is not a scan of a file");
    }
    FileScanTask split = task.asFileScanTask();
    checkFile(split.file());
    split.deletes().forEach(IcebergScans::checkFile);
  }

  private static void checkFile(ContentFile<?> file) {
    ListedFiles.whyNotNative(file)
        .ifPresent(
            reason -> {
              throw new UnsupportedException(reason);
            });
  }
}
