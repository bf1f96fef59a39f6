package io.serac.spark.internal.iceberg.convert;

import io.serac.spark.internal.config.Settings;
import io.serac.spark.internal.iceberg.scan.DeletedRowScanner;
import io.serac.spark.internal.iceberg.write.DeletionVectorWriter;
import io.serac.spark.internal.iceberg.write.DeletionVectorWriter.Mode;
import io.serac.spark.internal.iceberg.write.DeletionVectorWriter.Written;
import io.serac.spark.internal.iceberg.write.PositionWriter;
import io.serac.spark.internal.iceberg.write.WriteTask;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.unsafe.types.UTF8String;
import org.apache.spark.util.CollectionAccumulator;
import org.jspecify.annotations.Nullable;

/**
 * One Spark task of a conversion. It writes a deletion vector for each of its data files in which
 * equality deletes match a row that is not yet deleted by position.
 */
record ConversionTask(
    Broadcast<Table> table,
    String jobId,
    Settings settings,
    boolean dryRun,
    CollectionAccumulator<String> puffinFiles)
    implements Function<List<FileScanTask>, List<ConversionTask.Outcome>> {

  /**
   * The result of converting one data file.
   *
   * @param earlierDeletes the position deletes that the file already had, which the new vector
   *     includes
   * @param vector the new deletion vector, or null if the equality deletes match no live row
   */
  record Outcome(
      String dataFile,
      List<DeleteFile> earlierDeletes,
      @Nullable DeleteFile vector,
      long newPositions)
      implements Serializable {

    List<DeleteFile> replaced() {
      return vector == null ? List.of() : PositionWriter.replaced(earlierDeletes);
    }
  }

  static List<DeleteFile> positionDeletes(FileScanTask file) {
    return file.deletes().stream()
        .filter(delete -> delete.content() == FileContent.POSITION_DELETES)
        .toList();
  }

  @Override
  public List<Outcome> call(List<FileScanTask> files) throws IOException {
    Map<String, List<DeleteFile>> earlier = new HashMap<>();
    files.forEach(file -> earlier.put(file.file().location(), positionDeletes(file)));
    TaskContext context = TaskContext.get();
    WriteTask task =
        new WriteTask(
            table.value(), 0, jobId, context.partitionId(), context.taskAttemptId(), settings);
    DeletionVectorWriter vectors = new DeletionVectorWriter(task, earlier);
    try (vectors;
        DeletedRowScanner rows = new DeletedRowScanner(jobId, table.value(), settings)) {
      for (FileScanTask file : files) {
        int number =
            vectors.addFile(
                UTF8String.fromString(file.file().location()), file.spec(), file.partition());
        rows.scan(file, batch -> vectors.delete(number, batch));
      }
      List<Outcome> outcomes = new ArrayList<>();
      for (Written written : vectors.write(dryRun ? Mode.DRY_RUN : Mode.CHANGED)) {
        FileScanTask file = files.get(outcomes.size());
        outcomes.add(
            new Outcome(
                file.file().location(),
                positionDeletes(file),
                written.vector(),
                written.newPositions()));
      }
      // If the job has failed, the driver ignores this task's result and cannot delete its file.
      // Throwing here makes the task delete the file itself.
      context.killTaskIfInterrupted();
      if (!dryRun) {
        // Report the Puffin file for clean-up. An accumulator reaches the driver even if another
        // task fails the job.
        outcomes.stream()
            .map(Outcome::vector)
            .filter(Objects::nonNull)
            .findAny()
            .ifPresent(vector -> puffinFiles.add(vector.location()));
      }
      return outcomes;
    } catch (IOException | RuntimeException e) {
      vectors.abort();
      throw e;
    }
  }
}
