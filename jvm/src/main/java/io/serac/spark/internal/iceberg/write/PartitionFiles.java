package io.serac.spark.internal.iceberg.write;

import com.fasterxml.jackson.databind.JsonNode;
import io.serac.spark.internal.Json;
import io.serac.spark.internal.bridge.NativeWriter;
import io.serac.spark.internal.iceberg.FileIoSink;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.io.OutputFileFactory;
import org.jspecify.annotations.Nullable;

/**
 * Sends the rows of each batch to their partitions' files, and starts a new file when one is full.
 */
final class PartitionFiles {
  private static final int[] NO_ROWS = {};

  /** The row numbers that a partition keeps room for between batches, when many are open. */
  private static final int KEPT_ROWS = 256;

  private final WriteTask task;
  private final PartitionSpec spec;
  private final boolean fanout;
  private final NativeWriter writer;
  private final OutputFileFactory locations;
  private final FileMetrics metrics;

  private final Map<PartitionKey, Target> targets = new LinkedHashMap<>();
  private final List<Target> assigned = new ArrayList<>();
  private final List<FileIoSink> sinks = new ArrayList<>();
  private final List<DataFile> finished = new ArrayList<>();
  private @Nullable Target latest;
  private @Nullable Target lastWritten;

  PartitionFiles(WriteTask task, DataPlan plan, PartitionSpec spec, NativeWriter writer) {
    this.task = task;
    this.spec = spec;
    this.fanout = plan.fanout();
    this.writer = writer;
    this.locations = task.dataFiles();
    this.metrics = new FileMetrics(task.table(), plan);
  }

  /** Notes that a row of the next batch is in {@code partition}. */
  void assign(int row, PartitionKey partition) {
    Target target = target(partition);
    target.reserve(1);
    target.rows[target.count++] = row;
  }

  void assignAll(int rows, PartitionKey partition) {
    Target target = target(partition);
    target.reserve(rows);
    for (int row = 0; row < rows; row++) {
      target.rows[target.count++] = row;
    }
  }

  private Target target(PartitionKey partition) {
    if (latest == null || !latest.partition.equals(partition)) {
      latest = targets.get(partition);
      if (latest == null) {
        latest = new Target(partition.copy());
        targets.put(latest.partition, latest);
      } else if (!fanout) {
        throw new IllegalStateException(
            "Incoming records violate the writer assumption that records are clustered by"
                + " partition: "
                + partition.toPath()
                + " came again. Cluster the records, or enable the fanout writer.");
      }
    }
    return latest;
  }

  /** Writes the native writer's current batch. */
  void writeAssigned() throws IOException {
    for (Target target : assigned) {
      if (!fanout && lastWritten != null && !lastWritten.equals(target)) {
        lastWritten.finishFile();
        lastWritten.rows = NO_ROWS;
      }
      target.writeRows();
      lastWritten = target;
    }
    assigned.clear();
  }

  List<DataFile> finish() throws IOException {
    for (Target target : targets.values()) {
      target.finishFile();
    }
    return finished;
  }

  void discard() {
    sinks.forEach(sink -> sink.discard(task.table().io()));
  }

  /** One partition: its open file, and its rows in the batch. */
  private final class Target {
    private final PartitionKey partition;
    private int[] rows = NO_ROWS;
    private int count;
    private @Nullable FileIoSink sink;
    private int file;

    Target(PartitionKey partition) {
      this.partition = partition;
    }

    void reserve(int more) {
      if (count == 0) {
        assigned.add(this);
      }
      if (count + more > rows.length) {
        rows = Arrays.copyOf(rows, Math.max(count + more, rows.length * 2));
      }
    }

    void writeRows() throws IOException {
      int written = 0;
      while (written < count) {
        if (sink == null) {
          var location =
              spec.isUnpartitioned()
                  ? locations.newOutputFile()
                  : locations.newOutputFile(spec, partition);
          sink = task.sink(location, fanout ? targets.size() : 1);
          sinks.add(sink);
          file = writer.open(sink);
        }
        written += writer.write(file, rows, written, count);
        if (written < count) {
          finishFile();
        }
      }
      count = 0;
      if (fanout && targets.size() > 1 && rows.length > KEPT_ROWS) {
        rows = NO_ROWS;
      }
    }

    void finishFile() throws IOException {
      FileIoSink open = sink;
      sink = null;
      if (open == null) {
        return;
      }
      JsonNode report = Json.parse(writer.finish(file));
      open.close();
      List<Long> splitOffsets = new ArrayList<>();
      report.required("split_offsets").forEach(offset -> splitOffsets.add(offset.asLong()));
      finished.add(
          DataFiles.builder(spec)
              .withPath(open.location())
              .withFormat(FileFormat.PARQUET)
              .withPartition(spec.isUnpartitioned() ? null : partition)
              .withFileSizeInBytes(report.required("size").asLong())
              .withMetrics(metrics.of(report))
              .withSplitOffsets(splitOffsets)
              .withSortOrder(task.sortOrder())
              .build());
    }
  }
}
