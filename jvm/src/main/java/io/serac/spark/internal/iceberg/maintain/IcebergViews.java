package io.serac.spark.internal.iceberg.maintain;

import io.serac.spark.internal.catalyst.Forwarding;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.SnapshotUtil;

/** Views of an Iceberg table through which its own actions do exactly what was planned. */
final class IcebergViews {
  private IcebergViews() {}

  /** A table whose scans list only the data files at {@code locations}. */
  static Table ofFiles(Table table, Set<String> locations) {
    return new BaseTable(operationsOf(table), table.name()) {
      private static final long serialVersionUID = 1;

      @Override
      public TableScan newScan() {
        return ofFiles(table.newScan(), locations);
      }
    };
  }

  /**
   * A table that refuses to commit unless {@code snapshotId} is still in its history. After a
   * rollback, a delete file that applied to no data file may be needed again.
   */
  static Table descendingFrom(Table table, long snapshotId) {
    TableOperations stock = operationsOf(table);
    Forwarding.Replacement refresh =
        (none, original) -> {
          TableMetadata now = stock.refresh();
          ValidationException.check(
              now.currentSnapshot() != null
                  && SnapshotUtil.isAncestorOf(
                      now.currentSnapshot().snapshotId(), snapshotId, now::snapshot),
              "%s was rolled back",
              table.name());
          return now;
        };
    return new BaseTable(
        Forwarding.of(TableOperations.class, stock, Map.of("refresh", refresh)), table.name());
  }

  private static TableOperations operationsOf(Table table) {
    return ((HasTableOperations) table).operations();
  }

  /** Each refinement of a scan returns a new one, which has to be wrapped in turn. */
  private static TableScan ofFiles(TableScan scan, Set<String> locations) {
    Map<String, Forwarding.Replacement> methods = new HashMap<>();
    for (Method method : TableScan.class.getMethods()) {
      methods.put(
          method.getName(),
          (arguments, original) -> {
            Object result = original.call();
            return result instanceof TableScan refined ? ofFiles(refined, locations) : result;
          });
    }
    methods.put(
        "planFiles",
        (none, original) ->
            CloseableIterable.filter(
                scan.planFiles(), task -> locations.contains(task.file().location())));
    return Forwarding.of(TableScan.class, scan, methods);
  }
}
