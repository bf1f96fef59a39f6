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
  private boolean isClosed;

  ReadersAhead(Function<PartitionedFile, TaskReader> newReader) {
    this.newReader = newReader;
    CurrentTask.atEnd(this::close);
  }

  /** A thread that feeds Python can still be reading when its task ends. */
  private synchronized void close() {
    waiting.values().forEach(IOUtils::closeQuietly);
    isClosed = true;
  }

  /** Returns the reader for {@code file}, and starts on the files after it if they are remote. */
  synchronized TaskReader take(PartitionedFile file) {
    TaskReader reader =
        Objects.requireNonNullElseGet(waiting.remove(file), () -> newReader.apply(file));
    UpcomingFiles.after(file).stream()
        .limit(isClosed ? 0 : TaskReader.SPLITS_AHEAD)
        .filter(next -> !waiting.containsKey(next) && !Locations.isLocal(next.urlEncodedPath()))
        .forEach(next -> waiting.computeIfAbsent(next, newReader).openAhead());
    return reader;
  }
}
