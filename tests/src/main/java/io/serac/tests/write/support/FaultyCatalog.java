package io.serac.tests.write.support;

import io.serac.tests.support.Spark;
import io.serac.tests.support.TestTable;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.hadoop.HadoopTableOperations;
import org.apache.iceberg.util.LockManagers;

/** A Hadoop catalog over {@link FaultyFileIo}, in whose commits a test can interfere. */
public final class FaultyCatalog extends HadoopCatalog {
  private static final String NAME = "faulty";
  private static final Map<String, Consumer<Runnable>> NEXT_COMMIT = new ConcurrentHashMap<>();

  /** The table as written through this catalog. */
  public static TestTable wrap(TestTable table) {
    Spark.addCatalog(NAME, Map.of("catalog-impl", FaultyCatalog.class.getName()));
    return table.through(NAME);
  }

  /** Hands the table's next commit to a function, which may run it or not. */
  public static void interceptNextCommit(TestTable table, Consumer<Runnable> interceptor) {
    NEXT_COMMIT.put(table.iceberg().location(), interceptor);
  }

  @Override
  protected TableOperations newTableOps(TableIdentifier table) {
    return new Operations(defaultWarehouseLocation(table), getConf());
  }

  private static final class Operations extends HadoopTableOperations {
    Operations(String location, Configuration conf) {
      super(new Path(location), new FaultyFileIo(), conf, LockManagers.defaultLockManager());
    }

    @Override
    public void commit(TableMetadata base, TableMetadata metadata) {
      Consumer<Runnable> interceptor = NEXT_COMMIT.remove(metadata.location());
      if (interceptor == null) {
        super.commit(base, metadata);
      } else {
        interceptor.accept(() -> super.commit(base, metadata));
      }
    }
  }
}
