package io.serac.tests.delta;

import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Spark;
import io.serac.tests.support.Statement;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Types that only Spark 4 has. */
class DeltaVariantTest {
  private static final String PUSHED = "spark.sql.variant.pushVariantIntoScan";

  @Test
  void aVariantIsNativeUnlessSparkPushesItIntoTheScan() {
    DeltaTable table =
        Spark.with(
                Map.of("spark.sql.variant.writeShredding.enabled", "false"),
                () ->
                    DeltaTable.of(
                        "SELECT id, parse_json(concat('{\"n\": ', id, '}')) AS v FROM range(0, 4,"
                            + " 1, 1)"))
            .sql("DELETE FROM {t} WHERE id = 1");
    Statement query = table.query("SELECT variant_get(v, '$.n', 'int') FROM {t}");

    query.with(PUSHED, false).assertRows("0", "2", "3");
    query.with(PUSHED, true).assertFallsBack("variant");
  }
}
