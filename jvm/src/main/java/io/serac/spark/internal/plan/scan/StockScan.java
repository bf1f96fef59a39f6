package io.serac.spark.internal.plan.scan;

import io.serac.spark.internal.fallback.PlanFallback;
import org.apache.spark.sql.connector.read.Scan;

/** A scan that is left to stock, and says why in {@code EXPLAIN}. */
final class StockScan extends ForwardingScan {
  private final String label;

  StockScan(Scan stock, String table, String reason) {
    super(stock, table, reason);
    this.label = PlanFallback.label(reason);
  }

  @Override
  public String description() {
    return label + " " + super.description();
  }
}
