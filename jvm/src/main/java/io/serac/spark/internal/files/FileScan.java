package io.serac.spark.internal.files;

import io.serac.spark.internal.bridge.NativeLibrary;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.config.Versions;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.expression.Hints;
import io.serac.spark.internal.expression.SparkTypes;
import io.serac.spark.internal.expression.Subqueries;
import io.serac.spark.internal.fallback.Report;
import io.serac.spark.internal.metrics.FileScanMetrics;
import io.serac.spark.internal.read.ScanRequest;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.Expr;
import io.serac.spark.internal.spec.Field;
import io.serac.spark.internal.spec.FilterSpec;
import io.serac.spark.internal.spec.ScanSpec;
import io.serac.spark.internal.spec.VariantRules;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FileSourceOptions;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.parquet.ParquetOptions;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;
import scala.Function1;

/**
 * The driver's side of a native file scan: checks that the scan can be native, and builds the
 * readers that tasks use. Those readers never return a deleted row.
 */
public final class FileScan {
  private final HadoopFsRelation relation;
  private final FileRules rules;
  private final StructType stockSchema;
  private final Settings settings;
  private final FileScanMetrics metrics;

  /**
   * Takes over a scan that Spark planned.
   *
   * @throws UnsupportedException if the scan stays on stock
   */
  public FileScan(
      FileSourceScanExec scan, FileRules rules, Settings settings, FileScanMetrics metrics) {
    this.relation = scan.relation();
    this.rules = rules;
    this.stockSchema = scan.requiredSchema();
    this.settings = settings;
    this.metrics = metrics;
    NativeLibrary.require();
    if (new FileSourceOptions(relation.options()).ignoreCorruptFiles()) {
      throw new UnsupportedException("ignoreCorruptFiles is set");
    } else if (conf().isParquetINT96TimestampConversion()) {
      throw new UnsupportedException("int96TimestampConversion is set");
    } else if (PushedVariants.areIn(stockSchema)) {
      Settings.requireSwitch(relation.sparkSession(), Setting.VARIANT);
    }
    fields(stockSchema);
  }

  /** Throws {@link UnsupportedException} unless the settings allow the scan's table or folder. */
  public static void requireTable(FileSourceScanExec scan, Settings settings) {
    List<String> names = new ArrayList<>();
    scan.tableIdentifier().foreach(table -> names.add(table.unquotedString()));
    scan.relation()
        .location()
        .rootPaths()
        .foreach(path -> names.addAll(List.of(path.toString(), path.toUri().getPath())));
    settings.requireTable(names);
  }

  /**
   * Whether an operator above {@code scan} can filter and compute on its native batches. Spark
   * wraps each batch anew to add {@code _metadata}, and so does Serac for pushed variants. Users
   * switch off pushdown if statistics are wrong.
   */
  public static boolean takesFilters(FileSourceScanExec scan) {
    return scan.supportsColumnar()
        && !isStreaming(scan)
        && scan.fileConstantMetadataColumns().isEmpty()
        && !PushedVariants.areIn(scan.requiredSchema())
        && scan.conf().parquetFilterPushDown();
  }

  /** What messages and the report call the table that {@code scan} reads. */
  public static String locationOf(FileSourceScanExec scan) {
    var roots = scan.relation().location().rootPaths();
    return roots.isEmpty() ? "no files" : roots.head().toString();
  }

  /** A stream's progress counts the rows of its scan, so that scan must drop none uncounted. */
  private static boolean isStreaming(FileSourceScanExec scan) {
    return scan.logicalLink().exists(LogicalPlan::isStreaming);
  }

  /**
   * Builds the function that a task calls to read each of its files.
   *
   * @param schema the columns to read, which are a subset of those that Spark planned to read, and
   *     then any {@link FileConstants}
   * @param executing the scan node being executed, whose filters let the reader drop rows early. If
   *     it is null, no filter is applied
   * @param stockReaders builds the format's own reader, given the columns to read and whether to
   *     return batches rather than rows
   */
  public Function1<PartitionedFile, scala.collection.Iterator<InternalRow>> readers(
      StructType schema,
      @Nullable FileSourceScanExec executing,
      boolean asBatches,
      Configuration hadoop,
      BiFunction<
              StructType,
              Boolean,
              Function1<PartitionedFile, scala.collection.Iterator<InternalRow>>>
          stockReaders) {
    StructType batchSchema = withPartitions(schema);
    List<Field> fields = fields(schema);
    FileConstants constants = new FileConstants(schema, relation.fileFormat());
    StructType stored = FileConstants.part(schema, false);
    FileSplits splits =
        new FileSplits(stored, constants, relation.partitionSchema(), fields, rules);
    StructType stockRows = withPartitions(stockSchema);
    SparkSession session = relation.sparkSession();
    FileReaderFactory batches =
        new FileReaderFactory(
            new ScanRequest(
                Encoded.of(spec(schema, fields)),
                Encoded.of(FilterSpec.ofHints(hints(executing, schema))),
                PushedVariants.nativeSchema(batchSchema),
                settings,
                Report.of(session)),
            batchSchema,
            splits,
            new StockFileReader(
                stockReaders.apply(
                    stockSchema, relation.fileFormat().supportBatch(session, stockRows)),
                stockRows,
                withPartitions(stored),
                constants,
                stored.size(),
                rules,
                settings.batchSize()),
            JavaSparkContext.fromSparkContext(session.sparkContext())
                .broadcast(new SerializableConfiguration(hadoop)),
            metrics,
            executing != null && isStreaming(executing)
                ? executing.longMetric("numOutputRows")
                : null);
    // Spark converts each row to an UnsafeRow itself, unless its vectorized reader is off. In that
    // case the iterators must convert the rows.
    return new SplitIterators(
        batches, asBatches, conf().parquetVectorizedReaderEnabled() ? null : batchSchema);
  }

  private List<Expr> hints(@Nullable FileSourceScanExec executing, StructType schema) {
    if (executing == null
        || isStreaming(executing)
        || !conf().parquetFilterPushDown()
        || !executing.requiredSchema().equals(schema)) {
      return List.of();
    }
    return Hints.of(
        Hints.withoutLate(
                Scala.toJava(executing.dataFilters()),
                column -> PushedVariants.areIn(column.dataType()))
            .stream()
            .map(Subqueries::withValues)
            .toList(),
        Scala.toJava(executing.output()).subList(0, schema.size()));
  }

  private ScanSpec spec(StructType schema, List<Field> fields) {
    ParquetOptions options = new ParquetOptions(relation.options(), conf());
    boolean isSpark3 = Versions.isSparkBefore("4.0");
    String nullIfAllFieldsMissing =
        conf().getConfString("spark.sql.legacy.parquet.returnNullStructIfAllFieldsMissing", null);
    ScanSpec.SparkRules sparkRules =
        new ScanSpec.SparkRules(
            conf().caseSensitiveAnalysis(),
            /* widensTypes= */ !isSpark3,
            Versions.isSparkBefore("4.1") || Boolean.parseBoolean(nullIfAllFieldsMissing),
            options.datetimeRebaseModeInRead().equals("CORRECTED"),
            options.int96RebaseModeInRead().equals("CORRECTED"));
    boolean readsShredded =
        settings.variants()
            && !isSpark3
            && Boolean.parseBoolean(conf().getConfString("spark.sql.variant.allowReadingShredded"));
    VariantRules variants = new VariantRules(readsShredded, PushedVariants.paths(schema, fields));
    return new ScanSpec(
        UUID.randomUUID().toString(), fields, settings.batchSize(), null, sparkRules, variants);
  }

  /** The fields of {@code schema} under their physical names, and then the partition columns. */
  private List<Field> fields(StructType schema) {
    StructType physical =
        PushedVariants.nativeSchema(rules.storedSchema(FileConstants.part(schema, false)));
    for (StructField constant : FileConstants.part(schema, true).fields()) {
      physical = physical.add(constant);
    }
    return SparkTypes.fields(withPartitions(physical), conf().parquetFieldIdReadEnabled());
  }

  private StructType withPartitions(StructType schema) {
    Stream<StructField> partitions = Arrays.stream(relation.partitionSchema().fields());
    return new StructType(
        Stream.concat(Arrays.stream(schema.fields()), partitions).toArray(StructField[]::new));
  }

  private SQLConf conf() {
    return relation.sparkSession().sessionState().conf();
  }
}
