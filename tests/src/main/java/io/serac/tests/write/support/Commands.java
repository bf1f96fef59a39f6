package io.serac.tests.write.support;

import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import io.serac.tests.support.TestTable;
import java.util.Map;

/** Writes that SQL cannot express, and the plans of those that it can. */
public final class Commands {
  public static final String DISTRIBUTION_MODE = "spark.sql.iceberg.distribution-mode";
  public static final String SHUFFLE_PARTITIONS = "spark.sql.shuffle.partitions";

  /** A call of one of Spark's writer APIs. */
  public interface Action {
    void run() throws Exception;
  }

  private Commands() {}

  public static Statement of(String description, Action action) {
    return Statement.of(
        description,
        () -> {
          try {
            action.run();
          } catch (RuntimeException e) {
            throw e;
          } catch (Exception e) {
            throw new IllegalStateException(e);
          }
          return Spark.session().emptyDataFrame();
        });
  }

  /** Appends the rows of a query through {@code writeTo}. */
  public static Statement append(TestTable table, String query, Map<String, String> options) {
    return of(
        "append with " + options,
        () -> Spark.session().sql(query).writeTo(table.name()).options(options).append());
  }

  /** The SQL that compacts every file of a table. */
  public static String compaction() {
    return "CALL %s.system.rewrite_data_files(table => '{t}', options => map('rewrite-all', 'true'))"
        .formatted(Spark.CATALOG);
  }

  public static String explain(TestTable table, String command) {
    return Spark.session()
        .sql("EXPLAIN " + command.replace("{t}", table.name()))
        .first()
        .getString(0);
  }

  /** The line of EXPLAIN for the write node, which is the root. */
  public static String writeNode(TestTable table, String command) {
    return explain(table, command).lines().skip(1).findFirst().orElseThrow();
  }
}
