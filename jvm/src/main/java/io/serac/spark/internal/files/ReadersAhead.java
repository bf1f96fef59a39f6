package io.serac.spark.internal.files;

import io.serac.spark.internal.bridge.CurrentTask;
import io.serac.spark.internal.read.TaskReader;
import io.serac.spark.internal.storage.Locations;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.function.Function;
import org.apache.commons.io.IOUtils;
import org.apache.spark.sql.execution.datasources.PartitionedFile;

/** The readers of a task's next few files, which have begun to open them in the background. */
final class ReadersAhead {
  private final Function<PartitionedFile, TaskReader> newReader;
  private final IdentityHashMap<PartitionedFile, TaskReader> waiting = new IdentityHashMap<>();

  ReadersAhead(Function<PartitionedFile, TaskReader> newReader) {
    this.newReader = newReader;
    CurrentTask.atEnd(() -> waiting.values().forEach(IOUtils::closeQuietly));
  }

  /** Returns the reader for {@code file}, and starts on the files after it if they are remote. */
  TaskReader take(PartitionedFile file) {
    TaskReader reader =
        Objects.requireNonNullElseGet(waiting.remove(file), () -> newReader.apply(file));
    UpcomingFiles.after(file).stream()
        .limit(TaskReader.SPLITS_AHEAD)
        .filter(next -> !waiting.containsKey(next) && !Locations.isLocal(next.urlEncodedPath()))
        .forEach(next -> waiting.computeIfAbsent(next, newReader).openAhead());
    return reader;
  }
}
