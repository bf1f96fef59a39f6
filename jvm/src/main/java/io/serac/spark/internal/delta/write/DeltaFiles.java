package io.serac.spark.internal.delta.write;

import io.serac.spark.internal.bridge.SinkFile;
import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.spec.FileResult;
import io.serac.spark.internal.spec.Partition;
import io.serac.spark.internal.storage.HadoopSink;
import io.serac.spark.internal.write.TableFiles;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.hadoop.fs.Path;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.OutputMetrics;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.execution.datasources.BasicWriteTaskStats;

/** The data files and change files that one task adds to a Delta table. */
final class DeltaFiles implements TableFiles<TaskResult> {
  private final WriteFiles write;
  private final Map<String, HadoopSink> sinks = new HashMap<>();
  private final Map<Partition, Integer> filesOfPartition = new HashMap<>();
  private final Map<String, String> statistics = new HashMap<>();
  private final Map<String, String> identities = new HashMap<>();
  private long bytes;
  private long rows;

  DeltaFiles(WriteFiles write) {
    this.write = write;
  }

  @Override
  public SinkFile create(Partition partition, int openFiles) {
    HadoopSink sink =
        write.names().newFile(partition, filesOfPartition.merge(partition, 1, Integer::sum) - 1);
    sinks.put(sink.location(), sink);
    return sink;
  }

  @Override
  public void add(FileResult file) throws IOException {
    write.calendar().require(file);
    Objects.requireNonNull(sinks.get(file.path())).close();
    String name = new Path(file.path()).getName();
    if (write.statistics() != null) {
      statistics.put(name, write.statistics().describe(file));
    }
    if (write.identities() != null) {
      identities.put(name, write.identities().describe(file));
    }
    bytes += file.size();
    rows += file.rows();
  }

  @Override
  public RuntimeException notClustered(Partition partition) {
    return new IllegalStateException("The writer refused to return to a partition");
  }

  /** One result, for all files. */
  @Override
  public List<TaskResult> finished() {
    OutputMetrics output = TaskContext.get().taskMetrics().outputMetrics();
    output.setBytesWritten(bytes);
    output.setRecordsWritten(rows);
    // Spark only counts the distinct partitions, so a folder can stand for its values.
    List<InternalRow> partitions =
        filesOfPartition.keySet().stream()
            .filter(partition -> !partition.values().isEmpty())
            .<InternalRow>map(
                partition ->
                    new GenericInternalRow(new Object[] {write.names().folderOf(partition)}))
            .toList();
    var totals = new BasicWriteTaskStats(Scala.list(partitions), sinks.size(), bytes, rows);
    return List.of(new TaskResult(write.names().commit(), totals, statistics, identities));
  }

  @Override
  public void discard() {
    sinks.values().forEach(HadoopSink::discard);
  }
}
