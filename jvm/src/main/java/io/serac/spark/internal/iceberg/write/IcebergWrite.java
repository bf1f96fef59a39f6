package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.bridge.NativeLibrary;
import io.serac.spark.internal.catalyst.Forwarding;
import io.serac.spark.internal.config.Setting;
import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.expression.SparkTypes;
import io.serac.spark.internal.fallback.ExecutorCheck;
import io.serac.spark.internal.fallback.LeftToSpark;
import io.serac.spark.internal.fallback.Report;
import io.serac.spark.internal.iceberg.IcebergTables;
import io.serac.spark.internal.iceberg.scan.IcebergScans;
import io.serac.spark.internal.iceberg.scan.RewrittenFiles;
import io.serac.spark.internal.iceberg.scan.ScanLayout;
import io.serac.spark.internal.iceberg.write.WriteInternals.Data;
import io.serac.spark.internal.iceberg.write.WriteInternals.Deletes;
import io.serac.spark.internal.iceberg.write.WriteInternals.StockWrite;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.encryption.PlaintextEncryptionManager;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.DeltaBatchWrite;
import org.apache.spark.sql.connector.write.DeltaWriterFactory;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.execution.streaming.sources.MicroBatchWrite;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;

/**
 * The driver's side of a native Iceberg write. It decides which parts of the write are native, and
 * wraps Iceberg's write so that tasks use Serac's writers while Iceberg still commits.
 */
public final class IcebergWrite {
  static final int FILES_PER_TASK = 100;

  private final SparkSession session;
  private WritePlan plan;
  private final StockWrite stockWrite;
  private @Nullable LongAccumulator copiedRows;

  private IcebergWrite(SparkSession session, WritePlan plan, StockWrite stockWrite) {
    this.stockWrite = stockWrite;
    this.session = session;
    this.plan = plan;
  }

  /**
   * Plans the native form of {@code write}. The result is empty if it writes nothing but position
   * delete files, and Iceberg has to write those.
   *
   * @throws UnsupportedException if the write stays on stock
   */
  public static Optional<IcebergWrite> of(
      Object write,
      SparkSession session,
      Settings settings,
      LeftToSpark leftToSpark,
      String... tableNames) {
    if (write.getClass().getSimpleName().equals("SparkPositionDeletesRewrite")) {
      leftToSpark.note("Iceberg rewrites position delete files");
      return Optional.empty();
    }
    StockWrite stock =
        WriteInternals.get()
            .open(write instanceof MicroBatchWrite batch ? batch.writeSupport() : write);
    Deletes deletes = stock.deletes();
    PositionFilePlan positionFiles = null;
    if (deletes != null && deletes.format() != FileFormat.PUFFIN) {
      try {
        Settings.requireSwitch(session, Setting.POSITION_FILES);
        requireTable(stock, settings, tableNames);
        requireEarlierDeletes(deletes);
        positionFiles = PositionFilePlan.of(stock, deletes);
        ExecutorCheck.require(session);
      } catch (UnsupportedException refusal) {
        leftToSpark.add("Iceberg writes the position deletes, since ", refusal);
        positionFiles = null;
        deletes = null;
      }
    }
    if (stock.data() == null && deletes == null) {
      return Optional.empty();
    }
    requireTable(stock, settings, tableNames);
    if (deletes != null && positionFiles == null) {
      requireEarlierDeletes(deletes);
    }
    DataPlan data = stock.data() == null ? null : DataPlan.of(stock, stock.data());
    DeleteColumns columns =
        deletes == null ? null : DeleteColumns.of(deletes.rowIdType(), deletes.metadataType());
    stock.snapshotSummary().put(IcebergTables.VERSION_KEY, NativeLibrary.version());
    WritePlan plan =
        new WritePlan(
            stock.queryId(), settings, Report.of(session), data, columns, positionFiles, false);
    return Optional.of(new IcebergWrite(session, plan, stock));
  }

  private static void requireTable(StockWrite stock, Settings settings, String... tableNames) {
    IcebergTables.require(stock.table(), settings, tableNames);
    if (!(stock.table().encryption() instanceof PlaintextEncryptionManager)) {
      throw new UnsupportedException("the table is encrypted");
    }
  }

  /** The deletes that a data file already has go into its new delete file. */
  private static void requireEarlierDeletes(Deletes deletes) {
    if (deletes.scan() != null) {
      IcebergScans.checkPositionDeletes(deletes.scan());
    }
  }

  /** Whether the write is a merge-on-read DELETE. */
  public boolean onlyDeletes() {
    return plan.data() == null;
  }

  /** Whether Serac writes delete files. */
  public boolean writesDeletes() {
    return plan.deleteColumns() != null;
  }

  /** Tells the writers that each deleting row holds a bitmap of positions instead of one. */
  public void expectBitmaps() {
    plan = plan.withBitmaps();
  }

  /**
   * The number of tasks that should write a DELETE's vectors. It grows with the number of scanned
   * splits, because each task must read the earlier deletes of its data files.
   */
  public int vectorTaskCount() {
    Scan scan = Objects.requireNonNull(stockWrite.deletes()).scan();
    return scan == null ? 1 : ScanLayout.splitCount(scan) / FILES_PER_TASK + 1;
  }

  /** Whether a delete file covers a whole partition, whose positions should then meet in a task. */
  public boolean deletesByPartition() {
    return plan.positionFiles() != null && plan.positionFiles().spansDataFiles();
  }

  /** The names of a data file's columns, those of row lineage included. */
  public List<String> columnNames() {
    return List.of(Objects.requireNonNull(plan.data()).rowType().fieldNames());
  }

  /**
   * Whether batches of these columns can go straight to the writer, which requires that they have
   * every column of a data file in the table's own type.
   */
  public boolean acceptsBatchesOf(List<Attribute> columns) {
    StructType stored = SparkSchemaUtil.convert(Objects.requireNonNull(plan.data()).schema());
    return DataType.equalsStructurally(stored, SparkTypes.schemaOf(columns), true);
  }

  /**
   * Throws {@link UnsupportedException} unless the tasks of a copy-on-write {@code scan} can write
   * its rows themselves, in about as many files as stock writes.
   */
  public void requireFewFilesFrom(Scan scan) {
    Data data = Objects.requireNonNull(stockWrite.data());
    PartitionSpec spec = Objects.requireNonNull(stockWrite.table().specs().get(data.specId()));
    if (spec.isPartitioned() && !data.fanout()) {
      throw new UnsupportedException("the writer takes one partition at a time");
    }
    RewrittenFiles.requireFewPerTask(scan, spec, session.sparkContext().defaultParallelism());
  }

  /** Returns the counter of the rows that a copy-on-write MERGE copies without Spark's join. */
  public LongAccumulator countCopiedRows() {
    copiedRows = session.sparkContext().longAccumulator();
    return copiedRows;
  }

  /** Wraps Iceberg's write so that Serac writes the files, and Iceberg still commits or aborts. */
  public BatchWrite wrap(BatchWrite stock) {
    if (stock instanceof DeltaBatchWrite mergeOnRead) {
      return new MergeOnReadJob(mergeOnRead).forwarding();
    }
    return Forwarding.of(
        BatchWrite.class,
        stock,
        Map.of(
            "createBatchWriterFactory",
            (arguments, original) ->
                IcebergWriterFactory.of(
                    plan, (DataWriterFactory) Objects.requireNonNull(original.call())),
            "commit",
            this::commitWithAllCopies));
  }

  private @Nullable Object commitWithAllCopies(Object[] arguments, Forwarding.Original original)
      throws Throwable {
    if (copiedRows != null && arguments.length > 1 && arguments[1] != null) {
      arguments[1] = MergeCounts.withCopies(arguments[1], copiedRows.sum());
    }
    return original.call();
  }

  /** Wraps Spark's {@link DeltaBatchWrite}, which is the job of a merge-on-read command. */
  private final class MergeOnReadJob {
    private final DeltaBatchWrite stock;
    private @Nullable MergeOnReadWriterFactory writers;

    MergeOnReadJob(DeltaBatchWrite stock) {
      this.stock = stock;
    }

    DeltaBatchWrite forwarding() {
      return Forwarding.of(
          DeltaBatchWrite.class,
          stock,
          Map.of("createBatchWriterFactory", this::createWriters, "commit", this::commit));
    }

    private Object createWriters(Object[] arguments, Forwarding.Original original)
        throws Throwable {
      writers =
          new MergeOnReadWriterFactory(
              plan, (DeltaWriterFactory) Objects.requireNonNull(original.call()));
      return writers;
    }

    private @Nullable Object commit(Object[] arguments, Forwarding.Original original)
        throws Throwable {
      if (plan.writesVectors() && writers != null) {
        DuplicateVectors.leaveOnePerFile((WriterCommitMessage[]) arguments[0], writers, session);
      }
      return original.call();
    }
  }
}
