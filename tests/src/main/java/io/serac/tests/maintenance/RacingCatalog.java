package io.serac.tests.maintenance;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.hadoop.HadoopTableOperations;
import org.apache.iceberg.util.LockManagers;

/** A Hadoop catalog whose commits pass through the table's {@link Race}. */
public final class RacingCatalog extends HadoopCatalog {
  @Override
  protected TableOperations newTableOps(TableIdentifier table) {
    return new Operations(new Path(defaultWarehouseLocation(table)), getConf(), table.name());
  }

  private static final class Operations extends HadoopTableOperations {
    private final String name;

    Operations(Path location, Configuration conf, String name) {
      super(location, new HadoopFileIO(conf), conf, LockManagers.defaultLockManager());
      this.name = name;
    }

    @Override
    public void commit(TableMetadata base, TableMetadata metadata) {
      Race.named(name).around(() -> super.commit(base, metadata));
    }
  }
}
