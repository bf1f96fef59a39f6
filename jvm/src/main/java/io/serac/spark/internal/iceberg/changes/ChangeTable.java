package io.serac.spark.internal.iceberg.changes;

import io.serac.spark.internal.catalyst.Forwarding;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.iceberg.IcebergReflection;
import io.serac.spark.internal.iceberg.IcebergTables;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.spark.source.SparkChangelogTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.catalog.SupportsMetadataColumns;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Takes the place of Iceberg's {@code changes} table, with the same columns and row lineage. */
public final class ChangeTable implements SupportsRead, SupportsMetadataColumns {
  /** The option that makes {@code _row_id} an ordinary column, which every row must have. */
  public static final String KEYED_BY_ROW_ID = "serac.keyed-by-row-id";

  public static final String ROW_ID = "_row_id";
  public static final String SEQUENCE_NUMBER = "_last_updated_sequence_number";
  public static final List<String> LINEAGE = List.of(ROW_ID, SEQUENCE_NUMBER);

  private final SparkChangelogTable stock;
  private final Table table;

  /** The table's columns when the query was analyzed. */
  private final Schema columns;

  private final SparkSession session;

  private ChangeTable(SparkChangelogTable stock, Table table, SparkSession session) {
    this.stock = stock;
    this.table = table;
    this.columns = table.schema();
    this.session = session;
  }

  /** Returns the replacement of {@code stock}, unless the settings leave its table to stock. */
  public static Optional<ChangeTable> replacing(Object stock, SparkSession session) {
    Settings settings = Settings.of(session);
    try {
      Field field =
          IcebergReflection.findField("SparkChangelogTable", "icebergTable")
              .orElseGet(() -> IcebergReflection.field("SparkChangelogTable", "table"));
      Table table = (Table) IcebergReflection.read(field, stock);
      IcebergTables.requireAllowed(table, settings);
      return Optional.of(new ChangeTable((SparkChangelogTable) stock, table, session));
    } catch (UnsupportedException refusal) {
      settings.allowFallback("the change feed " + stock, refusal);
      return Optional.empty();
    }
  }

  public static boolean isEnabled(SparkSession session) {
    return Settings.isEnabled(session, Setting.READ) && Setting.CHANGES.in(session);
  }

  public boolean hasLineage() {
    return TableUtil.formatVersion(table) >= 3;
  }

  @Override
  public String name() {
    return stock.name();
  }

  @Override
  @SuppressWarnings("deprecation") // Spark 3.5 requires it
  public StructType schema() {
    return stock.schema();
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ, TableCapability.MICRO_BATCH_READ);
  }

  @Override
  public MetadataColumn[] metadataColumns() {
    Stream<MetadataColumn> lineage =
        LINEAGE.stream().filter(name -> hasLineage()).map(LineageColumn::new);
    return Stream.concat(Arrays.stream(stock.metadataColumns()), lineage)
        .toArray(MetadataColumn[]::new);
  }

  /** A view keeps this table while its session's settings change, so they are read again here. */
  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    SparkSession active = SparkSession.getActiveSession().getOrElse(() -> session);
    if (!isEnabled(active)) {
      return withoutLineage(stock.newScanBuilder(options));
    }
    table.refresh();
    return new ChangeScanBuilder(new Feed(table, columns, options, active));
  }

  /** Iceberg's own reader would put a lineage column's values in the wrong place. */
  private static ScanBuilder withoutLineage(ScanBuilder stock) {
    Forwarding.Replacement prune =
        (arguments, original) -> {
          if (!Collections.disjoint(List.of(((StructType) arguments[0]).fieldNames()), LINEAGE)) {
            throw new UnsupportedOperationException(
                "Row lineage in a change feed needs Serac, which is switched off");
          }
          return original.call();
        };
    return Forwarding.whole(ScanBuilder.class, stock, Map.of("pruneColumns", prune));
  }

  private record LineageColumn(String name) implements MetadataColumn {
    @Override
    public DataType dataType() {
      return DataTypes.LongType;
    }
  }
}
