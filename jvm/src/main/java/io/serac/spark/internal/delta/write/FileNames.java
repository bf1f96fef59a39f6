package io.serac.spark.internal.delta.write;

import io.serac.spark.internal.catalyst.Scala;
import io.serac.spark.internal.expression.SparkValues;
import io.serac.spark.internal.spec.Literal;
import io.serac.spark.internal.spec.Partition;
import io.serac.spark.internal.storage.HadoopSink;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.spark.TaskContext;
import org.apache.spark.internal.io.FileCommitProtocol.TaskCommitMessage;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.delta.files.DelayedCommitProtocol;
import org.apache.spark.sql.delta.files.DeltaFileFormatWriter;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Names one task's files, and turns them into actions for the log. Delta's own committer does both,
 * from the folder that Spark would give each partition.
 */
final class FileNames implements Serializable {
  private static final long serialVersionUID = 1;

  private final DelayedCommitProtocol committer;
  private final OutputWriterFactory stockWriters;
  private final SerializableConfiguration hadoop;
  private final StructType partitionType;
  private final String timeZone = SQLConf.get().sessionLocalTimeZone();
  private final String table;
  private final int rowGroupBytes;
  private transient @Nullable TaskAttemptContext task;

  FileNames(
      DelayedCommitProtocol committer, ParquetFormat format, WriteColumns columns, Path table) {
    this.committer = committer;
    this.stockWriters = format.stockWriters();
    this.hadoop = new SerializableConfiguration(format.job().getConfiguration());
    this.partitionType = WriteColumns.schemaOf(columns.partition());
    this.table = table.toString();
    this.rowGroupBytes = format.rowGroupBytes();
  }

  String table() {
    return table;
  }

  /** {@code number} counts the earlier files of the partition. */
  HadoopSink newFile(Partition partition, int number) {
    boolean hasFolder = !partitionType.isEmpty();
    String ending =
        String.format(Locale.ROOT, hasFolder ? ".c%03d" : "-c%03d", number)
            + stockWriters.getFileExtension(task());
    Option<String> folder = hasFolder ? Option.apply(folderOf(partition)) : Option.empty();
    return new HadoopSink(
        new Path(committer.newTaskTempFile(task(), folder, ending)), hadoop.value(), rowGroupBytes);
  }

  String folderOf(Partition partition) {
    StringJoiner folder = new StringJoiner(Path.SEPARATOR);
    Iterator<Literal> values = partition.values().iterator();
    for (StructField column : partitionType.fields()) {
      String text =
          values.next() instanceof Literal.Value value ? textOf(value, column.dataType()) : null;
      folder.add(ExternalCatalogUtils.getPartitionPathString(column.name(), text));
    }
    return folder.toString();
  }

  private String textOf(Literal.Value value, DataType type) {
    InternalRow row =
        new GenericInternalRow(new Object[] {SparkValues.valueOf(type, value.bytes())});
    return new Cast(
            new BoundReference(0, type, false), DataTypes.StringType, Option.apply(timeZone))
        .eval(row)
        .toString();
  }

  /** The actions of all files named so far, which must be complete. */
  TaskCommitMessage commit() {
    return committer.commitTask(task());
  }

  private TaskAttemptContext task() {
    if (task == null) {
      TaskContext spark = TaskContext.get();
      var id =
          new TaskAttemptID(
              "serac", spark.stageId(), TaskType.MAP, spark.partitionId(), spark.attemptNumber());
      Map<String, DataType> types =
          Arrays.stream(partitionType.fields())
              .collect(Collectors.toMap(StructField::name, StructField::dataType));
      task =
          new DeltaFileFormatWriter.PartitionedTaskAttemptContextImpl(
              hadoop.value(), id, Scala.map(types));
      committer.setupTask(task);
    }
    return task;
  }
}
