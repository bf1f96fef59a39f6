package io.serac.tests.delta;

import io.serac.tests.support.DeltaTable;
import io.serac.tests.support.RandomVariants;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Variants that are not shredded, which are all that Spark 4.0 writes. */
class DeltaWholeVariantTest {
  @Test
  void randomPaths() {
    RandomVariants random = new RandomVariants(new Random(3));
    DeltaTable table = DeltaTable.of(random.rows(200)).sql("DELETE FROM {t} WHERE id % 5 = 0");

    table
        .query("SELECT id, to_json(v), " + random.extractions("v") + " FROM {t}")
        .assertSameAsStock();
  }
}
