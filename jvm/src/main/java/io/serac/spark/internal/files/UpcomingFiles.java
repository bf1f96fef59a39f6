package io.serac.spark.internal.files;

import io.serac.spark.internal.bridge.CurrentTask;
import java.util.IdentityHashMap;
import java.util.List;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import scala.collection.Iterator;

/**
 * Tells the reader of one file which files its task reads next. Spark's file scan hands a format
 * one file at a time, so the list is taken from the task's partition as it starts.
 */
public final class UpcomingFiles {
  /** The files that follow each file of the task that runs on this thread. */
  private static final ThreadLocal<IdentityHashMap<PartitionedFile, List<PartitionedFile>>>
      FOLLOWING = ThreadLocal.withInitial(IdentityHashMap::new);

  private UpcomingFiles() {}

  /** Returns an RDD with the same partitions and rows as {@code scan}. */
  public static <T> RDD<T> announcedFor(RDD<T> scan) {
    return new Announcing<>(scan);
  }

  /** This is empty on any thread but the task's own. */
  static List<PartitionedFile> after(PartitionedFile file) {
    return FOLLOWING.get().getOrDefault(file, List.of());
  }

  private static final class Announcing<T> extends RDD<T> {
    private static final long serialVersionUID = 1;

    Announcing(RDD<T> scan) {
      super(scan, scan.elementClassTag());
    }

    @Override
    public Partition[] getPartitions() {
      return firstParent(elementClassTag()).partitions();
    }

    @Override
    public Iterator<T> compute(Partition partition, TaskContext task) {
      if (partition instanceof FilePartition own) {
        List<PartitionedFile> files = List.of(own.files());
        IdentityHashMap<PartitionedFile, List<PartitionedFile>> following = FOLLOWING.get();
        for (int index = 0; index < files.size(); index++) {
          following.put(files.get(index), files.subList(index + 1, files.size()));
        }
        CurrentTask.atEnd(following::clear);
      }
      return firstParent(elementClassTag()).iterator(partition, task);
    }
  }
}
