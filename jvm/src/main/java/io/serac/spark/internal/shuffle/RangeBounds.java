package io.serac.spark.internal.shuffle;

import io.serac.spark.internal.bridge.NativeSampler;
import io.serac.spark.internal.bridge.PickedColumns;
import io.serac.spark.internal.catalyst.SparkJobs;
import io.serac.spark.internal.spec.Bytes;
import io.serac.spark.internal.spec.Encoded;
import io.serac.spark.internal.spec.KeySample;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.RangePartitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.internal.SQLConf;
import scala.Tuple2;
import scala.collection.mutable.ArrayBuffer;
import scala.math.Ordering;
import scala.reflect.ClassTag$;

/**
 * Finds the keys that divide rows into ranges of about equal size. Like Spark's own exchange, it
 * computes the rows an extra time to sample them.
 */
public final class RangeBounds {
  /** These two are Spark's own figures. */
  private static final double MAX_SAMPLE = 1e6;

  private static final int OVERSAMPLING = 3;

  private RangeBounds() {}

  /** Up to {@code partitions - 1} ascending keys. */
  public static List<Bytes> of(JavaRDD<InternalRow> input, KeyedRows rows, int partitions) {
    int tasks = input.getNumPartitions();
    if (partitions == 1 || tasks == 0) {
      return List.of();
    }
    int perRange = SQLConf.get().rangeExchangeSampleSizePerPartition();
    double wanted = Math.min((double) perRange * partitions, MAX_SAMPLE);
    int capacity = (int) Math.ceil(OVERSAMPLING * wanted / tasks);
    List<KeySample> first = sample(input, rows, IntStream.range(0, tasks).map(task -> capacity));

    // A task with far more rows than the others is sampled again, for its fair share of the keys.
    double rate = Math.min(1, wanted / first.stream().mapToLong(KeySample::rows).sum());
    int[] shares = first.stream().mapToInt(task -> (int) (task.rows() * rate)).toArray();
    List<KeySample> samples = new ArrayList<>();
    IntStream.range(0, tasks)
        .filter(task -> shares[task] <= capacity)
        .forEach(task -> samples.add(first.get(task)));
    if (samples.size() < tasks) {
      samples.addAll(
          sample(input, rows, IntStream.of(shares).map(share -> share > capacity ? share : 0)));
    }
    return boundsOf(samples, partitions);
  }

  /** Samples each task with its own capacity. A task whose capacity is zero reads nothing. */
  @SuppressWarnings("serial") // the lambda calls a method of this package, which holds no secret
  private static List<KeySample> sample(
      JavaRDD<InternalRow> input, KeyedRows rows, IntStream capacityOfEachTask) {
    int[] capacities = capacityOfEachTask.toArray();
    return SparkJobs.ofEachPartition(
        input,
        part -> {
          int task = TaskContext.getPartitionId();
          if (capacities[task] == 0) {
            return new KeySample(0, List.of());
          }
          rows.startTask();
          try (IncomingBatches batches = new IncomingBatches(part, rows);
              var sampler = new NativeSampler(Encoded.of(rows.spec()), capacities[task], task)) {
            for (PickedColumns batch = batches.next(); batch != null; batch = batches.next()) {
              sampler.add(batch);
            }
            return sampler.sample();
          }
        });
  }

  private static List<Bytes> boundsOf(List<KeySample> samples, int partitions) {
    ArrayBuffer<Tuple2<String, Object>> weighted = new ArrayBuffer<>();
    for (KeySample sample : samples) {
      float weight = (float) sample.rows() / sample.keys().size();
      sample.keys().forEach(key -> weighted.$plus$eq(new Tuple2<>(key.hex(), weight)));
    }
    // Hexadecimal digits compare as their bytes do.
    Object bounds =
        RangePartitioner.determineBounds(
            weighted, partitions, Ordering.String$.MODULE$, ClassTag$.MODULE$.apply(String.class));
    return Arrays.stream((String[]) bounds).map(Bytes::new).toList();
  }
}
