package io.serac.spark;

import io.serac.spark.internal.plan.NativeRowsRule;
import io.serac.spark.internal.plan.ScanStrategy;
import io.serac.spark.internal.plan.WriteStrategy;
import io.serac.spark.internal.procedure.Procedures;
import org.apache.spark.sql.SparkSessionExtensions;
import scala.Function1;
import scala.runtime.BoxedUnit;

/**
 * Switches Serac on through {@code spark.sql.extensions}, before or after Iceberg's own. {@link
 * SeracPlugin} does this without touching that setting.
 */
public final class SeracExtensions implements Function1<SparkSessionExtensions, BoxedUnit> {
  /** Called by Spark. */
  public SeracExtensions() {}

  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    extensions.injectPlannerStrategy(ScanStrategy::new);
    extensions.injectPlannerStrategy(WriteStrategy::new);
    extensions.injectColumnar(session -> new NativeRowsRule());
    Procedures.register(extensions);
    return BoxedUnit.UNIT;
  }
}
