package io.serac.spark.internal.iceberg;

import io.serac.spark.internal.bridge.UnsupportedException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ScanTaskGroup;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.jspecify.annotations.Nullable;

/** All reflection on the package-private parts of Iceberg's Spark source. */
final class IcebergInternals {
  private static @Nullable IcebergInternals resolved;

  private final Method scanTable = method("SparkScan", "table");
  private final Method scanTaskGroups = method("SparkScan", "taskGroups");
  private final Method scanProjection = method("SparkScan", "projection", "expectedSchema");
  private final Method table = method("SparkInputPartition", "table");
  private final Method taskGroup = method("SparkInputPartition", "taskGroup");
  private final Method projection = method("SparkInputPartition", "projection", "expectedSchema");
  private final Method caseSensitive = method("SparkInputPartition", "isCaseSensitive");

  /** From Iceberg 1.11 on. It may carry credentials that the table's own FileIO lacks. */
  private final Optional<Method> io = find("SparkInputPartition", "io");

  private final Constructor<?> rowReaders = constructor("SparkRowReaderFactory");

  private IcebergInternals() {}

  /** Throws {@link UnsupportedException} if this Iceberg lacks a member. */
  static synchronized IcebergInternals get() {
    if (resolved == null) {
      resolved = new IcebergInternals();
    }
    return resolved;
  }

  Table table(Scan scan) {
    return (Table) call(scanTable, scan);
  }

  @SuppressWarnings("unchecked")
  List<ScanTaskGroup<?>> taskGroups(Scan scan) {
    return (List<ScanTaskGroup<?>>) call(scanTaskGroups, scan);
  }

  Schema projection(Scan scan) {
    return (Schema) call(scanProjection, scan);
  }

  @SuppressWarnings("unchecked")
  Partition open(InputPartition partition) {
    Table opened = (Table) call(table, partition);
    return new Partition(
        partition,
        opened,
        io.map(method -> (FileIO) call(method, partition)).orElseGet(opened::io),
        (ScanTaskGroup<FileScanTask>) call(taskGroup, partition),
        (Schema) call(projection, partition),
        (Boolean) call(caseSensitive, partition));
  }

  PartitionReaderFactory stockRowReaders() {
    try {
      return (PartitionReaderFactory) rowReaders.newInstance();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Cannot create Iceberg's row reader", e);
    }
  }

  private static Object call(Method method, Object target) {
    try {
      return Objects.requireNonNull(method.invoke(target));
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof RuntimeException own) {
        throw own;
      } else if (e.getCause() instanceof Error own) {
        throw own;
      }
      throw new IllegalStateException(e.getCause());
    } catch (IllegalAccessException e) {
      throw missing(method.toString());
    }
  }

  private static Method method(String owner, String... names) {
    return find(owner, names).orElseThrow(() -> missing(owner + "." + names[0]));
  }

  private static Optional<Method> find(String owner, String... names) {
    for (Method method : type(owner).getDeclaredMethods()) {
      if (method.getParameterCount() == 0 && List.of(names).contains(method.getName())) {
        return Optional.of(method).filter(Method::trySetAccessible);
      }
    }
    return Optional.empty();
  }

  private static Constructor<?> constructor(String owner) {
    try {
      Constructor<?> constructor = type(owner).getDeclaredConstructor();
      constructor.setAccessible(true);
      return constructor;
    } catch (NoSuchMethodException e) {
      throw missing("constructor of " + owner);
    }
  }

  private static Class<?> type(String name) {
    try {
      String qualified = SparkTable.class.getPackageName() + "." + name;
      return Class.forName(qualified, false, SparkTable.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw missing(name);
    }
  }

  private static UnsupportedException missing(String member) {
    return new UnsupportedException("this build of Iceberg is not supported: it has no " + member);
  }
}
