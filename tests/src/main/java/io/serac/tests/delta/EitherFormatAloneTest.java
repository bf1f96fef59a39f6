package io.serac.tests.delta;

import static org.assertj.core.api.Assertions.assertThat;

import io.serac.tests.support.ChildJvm;
import io.serac.tests.support.Scratch;
import io.serac.tests.support.Spark;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Iceberg's users need no Delta jar, and Delta's need no Iceberg jar. */
class EitherFormatAloneTest {
  @ParameterizedTest
  @CsvSource({"iceberg, io.delta", "delta, org.apache.iceberg"})
  void withoutTheOthersJars(String format, String absentGroup) throws Exception {
    List<String> output =
        ChildJvm.run(
            jars -> jars.filter(jar -> !jar.contains("/" + absentGroup + "/")),
            List.of(),
            Job.class,
            format,
            Scratch.newPath("-alone").toString());

    assertThat(output)
        .contains("rows [[0], [2]]", "other format absent")
        .noneMatch(line -> line.startsWith("WARN"));
    assertThat(output)
        .anyMatch(line -> line.contains("[Serac]") || line.contains("SeracDeltaScan"));
  }

  /** Uses nothing of the tests' support, which needs both formats. */
  static final class Job {
    private Job() {}

    public static void main(String[] arguments) {
      boolean isDelta = arguments[0].equals("delta");
      SparkSession.Builder builder =
          SparkSession.builder()
              .master("local[1]")
              .config("spark.ui.enabled", false)
              .config("spark.plugins", Spark.PLUGIN)
              .config("spark.serac.strict", true)
              .config("spark.sql.shuffle.partitions", 1)
              .config("spark.sql.warehouse.dir", arguments[1]);
      if (isDelta) {
        builder
            .config("spark.sql.extensions", Spark.DELTA_EXTENSIONS)
            .config("spark.sql.catalog.spark_catalog", Spark.DELTA_CATALOG)
            .config("spark.databricks.delta.snapshotPartitions", 1);
      } else {
        builder
            .config("spark.sql.defaultCatalog", "lake")
            .config("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
            .config("spark.sql.catalog.lake.type", "hadoop")
            .config("spark.sql.catalog.lake.warehouse", arguments[1]);
      }
      SparkSession spark = builder.getOrCreate();
      spark.sql(
          "CREATE TABLE t USING "
              + arguments[0]
              + " TBLPROPERTIES ('delta.enableDeletionVectors' = 'true') AS SELECT * FROM"
              + " range(3)");
      spark.sql("DELETE FROM t WHERE id = 1");
      Dataset<Row> rows = spark.table("t");
      System.out.println("rows " + rows.collectAsList());
      System.out.println(rows.queryExecution().executedPlan());
      String other =
          isDelta ? "org/apache/iceberg/Table.class" : "io/delta/tables/DeltaTable.class";
      System.out.println(
          "other format " + (ClassLoader.getSystemResource(other) == null ? "absent" : "present"));
      spark.stop();
    }
  }
}
