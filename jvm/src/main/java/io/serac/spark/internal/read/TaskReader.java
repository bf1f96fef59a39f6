package io.serac.spark.internal.read;

import io.serac.spark.internal.bridge.FileSource;
import io.serac.spark.internal.bridge.NativeReader;
import io.serac.spark.internal.bridge.ScanCounter;
import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.fallback.TaskFallback;
import io.serac.spark.internal.metrics.ScanMetrics;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.SplitSpec;
import io.serac.spark.internal.storage.Locations;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads one task's splits in turn, for any table format.
 *
 * <p>Each split is read natively unless it is refused as it is opened. The format's stock reader
 * then becomes the source of that split's batches, and the next split is tried natively again.
 */
public final class TaskReader implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(TaskReader.class);

  /** Opening this many splits ahead hides an object store's latency when the files are small. */
  public static final int SPLITS_AHEAD = 8;

  private static final List<ScanCounter> DELETED_ROWS =
      List.of(
          ScanCounter.DELETED_BY_VECTORS,
          ScanCounter.DELETED_BY_POSITION_FILES,
          ScanCounter.DELETED_BY_EQUALITY);

  private final ScanRequest request;
  private final FileSource files;
  private final String table;
  private final List<? extends Split> splits;

  /** The specs of the splits from {@code nextSplit} on that the native reader has begun to open. */
  private final Deque<Encoded<SplitSpec>> expected = new ArrayDeque<>();

  private int nextSplit;
  private @Nullable NativeReader nativeReader;
  private @Nullable Batches stockReader;
  private long nativeSplits;
  private long stockSplits;
  private long deletedByStock;

  /** {@code table} is what a warning calls the table. */
  public TaskReader(
      ScanRequest request, FileSource files, String table, List<? extends Split> splits) {
    this.request = request;
    this.files = files;
    this.table = table;
    this.splits = splits;
  }

  /** The next batch, which is valid until the next call, or null after the last split. */
  public @Nullable ColumnarBatch next() throws IOException {
    ColumnarBatch batch = nextInSplit();
    while (batch == null && nextSplit < splits.size()) {
      openNextSplit();
      batch = nextInSplit();
    }
    return batch;
  }

  private @Nullable ColumnarBatch nextInSplit() throws IOException {
    if (stockReader != null) {
      return stockReader.next();
    }
    return nativeReader == null ? null : nativeReader.next();
  }

  /** Leaves the current split for the next. {@link #next} does so by itself when a split ends. */
  public void openNextSplit() throws IOException {
    closeStockReader();
    Split split = splits.get(nextSplit++);
    split.begin();
    try {
      openNatively(split);
      nativeSplits++;
    } catch (UnsupportedException refusal) {
      TaskFallback.ofRead(request.settings(), request.report(), table, split.location(), refusal);
      stockSplits++;
      stockReader = split.openOnStock();
    }
  }

  private void openNatively(Split split) throws IOException {
    NativeReader reader = nativeReader();
    Encoded<SplitSpec> spec = expected.isEmpty() ? Encoded.of(split.toSpec()) : expected.remove();
    if (!Locations.isLocal(split.location())) {
      openAhead();
    }
    // A location that looks local may be remote all the same, which shows once the file is open.
    boolean isRemote = reader.open(spec);
    if (isRemote) {
      openAhead();
    }
  }

  private NativeReader nativeReader() {
    request.settings().requireNativeAttempt();
    if (nativeReader == null) {
      nativeReader = request.open(files);
    }
    return nativeReader;
  }

  /** Begins to open the next splits in the background. */
  public void openAhead() {
    try {
      while (expected.size() < SPLITS_AHEAD && nextSplit + expected.size() < splits.size()) {
        Encoded<SplitSpec> spec = Encoded.of(splits.get(nextSplit + expected.size()).toSpec());
        nativeReader().expect(spec);
        expected.add(spec);
      }
    } catch (RuntimeException e) {
      LOG.debug("A later split will meet this again in its turn", e);
    }
  }

  /**
   * What a task has done so far.
   *
   * @param metrics Serac's own metrics, in a list that the caller may add to
   * @param deletedRows the rows that deletes have removed, natively or in a stock reader
   */
  public record Progress(List<CustomTaskMetric> metrics, long deletedRows) {}

  public Progress progress() {
    Map<ScanCounter, Long> counts = nativeReader == null ? Map.of() : nativeReader.counts();
    long deletedRows =
        deletedByStock
            + (stockReader == null ? 0 : stockReader.deletedRows())
            + DELETED_ROWS.stream().mapToLong(kind -> counts.getOrDefault(kind, 0L)).sum();
    return new Progress(ScanMetrics.values(nativeSplits, stockSplits, counts), deletedRows);
  }

  @Override
  public void close() throws IOException {
    try {
      closeStockReader();
    } finally {
      if (nativeReader != null) {
        nativeReader.close();
      }
    }
  }

  private void closeStockReader() throws IOException {
    Batches finished = stockReader;
    stockReader = null;
    if (finished != null) {
      deletedByStock += finished.deletedRows();
      finished.close();
    }
  }
}
