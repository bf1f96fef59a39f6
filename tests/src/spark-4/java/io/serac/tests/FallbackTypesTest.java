package io.serac.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.Io;
import io.serac.tests.support.ParquetFooter;
import io.serac.tests.support.Primitives;
import io.serac.tests.support.Settings;
import io.serac.tests.support.TestTable;
import java.util.Map;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A split that an executor leaves to stock can hold every type that a native one can. */
class FallbackTypesTest {
  private static final String SHRED = "write.parquet.shred-variants";

  @Test
  void icebergWithVoidAtEveryDepth() {
    TestTable table =
        TestTable.of(
                "id bigint, v variant, s struct<v: variant>, l array<struct<n: bigint>>,"
                    + " m map<string, struct<v: variant>>")
            .property(SHRED, true)
            .create()
            .sql(
                """
                INSERT INTO {t} SELECT id, v, if(id % 3 = 0, NULL, struct(v)), array(struct(id), NULL),
                    map('k', struct(v), 'none', NULL)
                FROM (SELECT id, if(id % 7 = 0, NULL, to_variant_object(struct(id))) v
                    FROM range(0, 200, 1, 1))
                """);
    assumeTrue(
        ParquetFooter.read(Io.pathOf(table.dataFiles().get(0))).toString().contains("typed_value"),
        "This release of Iceberg does not shred");
    // Without the property, only an executor finds that the file is shredded.
    table.iceberg().updateProperties().remove(SHRED).commit();
    UpdateSchema added = table.iceberg().updateSchema().addColumn("u", Types.UnknownType.get());
    for (String parent : new String[] {"s", "l", "m"}) {
      added.addColumn(parent, "u", Types.UnknownType.get());
    }
    Primitives.TYPES.forEach(type -> added.addColumn(Primitives.columnName(type), type));
    added.commit();
    table.deletePositions(table.dataFiles().get(0), position -> position % 5 == 0);

    for (String columns : new String[] {"*, _partition", "v, u, to_json(s), array_distinct(l)"}) {
      table
          .query("SELECT " + columns + " FROM {t}")
          .with(Settings.STOCK_VECTORIZATION, false)
          .with(Settings.BATCH_SIZE, 50)
          .with("spark.serac.variant.enabled", false)
          .assertSplitsFallBack("shred");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void deltaWithSmallIntegersAndVariants(boolean isVectorized) {
    DeltaTable table =
        DeltaTable.empty()
            .sql(
                Map.of(
                    "spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY",
                    "spark.sql.variant.writeShredding.enabled", "false"),
                "CREATE TABLE {t} USING delta TBLPROPERTIES ("
                    + DeltaTable.VECTORS
                    + """
                    ) AS SELECT id, DATE '1000-01-01' day, tinyint(-id) b, array(smallint(-id), NULL) l,
                        TIMESTAMP_NTZ '2020-01-01 00:00:00' moment,
                        if(id % 3 = 0, NULL, named_struct('v', parse_json(string(id)))) s
                    FROM range(0, 20, 1, 1)
                    """)
            .sql("DELETE FROM {t} WHERE id = 4");

    assertThat(
            table
                .query("SELECT * FROM {t}")
                .with("spark.sql.variant.pushVariantIntoScan", false)
                .with("spark.sql.parquet.enableVectorizedReader", isVectorized)
                .assertSplitsFallBack("calendar")
                .rows())
        .hasSize(19);
  }
}
