package io.serac.spark.internal.iceberg.write;

import io.serac.spark.internal.bridge.FileDestination;
import io.serac.spark.internal.bridge.FileSource;
import io.serac.spark.internal.bridge.NativeWriter;
import io.serac.spark.internal.bridge.SinkFile;
import io.serac.spark.internal.iceberg.io.FileIoSink;
import io.serac.spark.internal.spec.FileResult;
import io.serac.spark.internal.spec.Partition;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.io.WriteResult;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.util.PartitionMap;

/** Writes deleted positions as position delete files, ordered by data file and position. */
final class PositionFileWriter extends PositionWriter {
  private static final int PATH_ID = MetadataColumns.DELETE_FILE_PATH.fieldId();

  private final PositionFilePlan plan;
  private final OutputFileFactory locations;
  private final List<FileIoSink> sinks = new ArrayList<>();

  PositionFileWriter(
      WriteTask task,
      PositionFilePlan plan,
      Map<String, ? extends Collection<DeleteFile>> earlier) {
    super(task, earlier);
    this.plan = plan;
    this.locations = task.deleteFiles(FileFormat.PARQUET);
  }

  @Override
  public WriteResult finish() throws IOException {
    WriteResult.Builder result = newResult();
    FileSource earlier = earlierFiles();
    for (List<Integer> group : groups()) {
      int[] numbers = group.stream().mapToInt(Integer::intValue).toArray();
      FileDestination destination = new Destination(files.detail(numbers[0]), result);
      try (var writer = new NativeWriter(plan.spec(), destination, task.settings().memoryMax())) {
        positions.write(specOf(IntStream.of(numbers), false), numbers, earlier, writer);
        writer.finish();
      }
    }
    return result.build();
  }

  /** The numbers of the data files that share delete files, in the order of their paths. */
  private Collection<List<Integer>> groups() {
    Stream<Integer> sorted =
        IntStream.range(0, files.size())
            .boxed()
            .sorted(
                Comparator.comparing(
                    file -> files.path(file).toString(), Comparators.charSequences()));
    if (!plan.spansDataFiles()) {
      return sorted.map(List::of).toList();
    }
    PartitionMap<List<Integer>> groups = PartitionMap.create(task.table().specs());
    sorted.forEach(
        file -> {
          Place place = files.detail(file);
          groups
              .computeIfAbsent(place.spec().specId(), place.partition(), ArrayList::new)
              .add(file);
        });
    return groups.values();
  }

  @Override
  public void abort() {
    sinks.forEach(sink -> sink.discard(task.table().io()));
  }

  /** Takes the files of one group, of which one is open at a time. */
  private final class Destination implements FileDestination {
    private final Place place;
    private final WriteResult.Builder result;

    Destination(Place place, WriteResult.Builder result) {
      this.place = place;
      this.result = result;
    }

    @Override
    public SinkFile create(Partition none, int openFiles) {
      FileIoSink sink =
          task.sink(
              place.spec().isUnpartitioned()
                  ? locations.newOutputFile()
                  : locations.newOutputFile(place.spec(), place.partition()),
              openFiles);
      sinks.add(sink);
      return sink;
    }

    @Override
    public void add(FileResult file) throws IOException {
      sinks.get(sinks.size() - 1).close();
      result.addDeleteFiles(
          place
              .newEntry()
              .withFormat(FileFormat.PARQUET)
              .withPath(file.path())
              .withFileSizeInBytes(file.size())
              .withSplitOffsets(file.splitOffsets())
              .withMetrics(metricsOf(file))
              .build());
    }

    @Override
    public RuntimeException notClustered(Partition none) {
      return new IllegalStateException("The writer of a delete file has no partitions");
    }
  }

  /** As in Iceberg's writer, a file has bounds only if they name its one data file. */
  private static Metrics metricsOf(FileResult file) {
    Map<Integer, Long> sizes = new HashMap<>();
    Map<Integer, ByteBuffer> lower = new HashMap<>();
    Map<Integer, ByteBuffer> upper = new HashMap<>();
    for (FileResult.ColumnResult column : file.columns()) {
      FileResult.ValueRange bounds = Objects.requireNonNull(column.bounds());
      sizes.put(column.id(), column.size());
      lower.put(column.id(), ByteBuffer.wrap(bounds.lower().toArray()));
      upper.put(column.id(), ByteBuffer.wrap(bounds.upper().toArray()));
    }
    return Objects.equals(lower.get(PATH_ID), upper.get(PATH_ID))
        ? new Metrics(file.rows(), sizes, null, null, null, lower, upper)
        : new Metrics(file.rows(), sizes, null, null, null);
  }
}
