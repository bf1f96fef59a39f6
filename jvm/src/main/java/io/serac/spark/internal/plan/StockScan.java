package io.serac.spark.internal.plan;

import org.apache.spark.sql.connector.read.Scan;

/** A scan that is left to stock, and says why in {@code EXPLAIN}. */
final class StockScan extends ForwardingScan {
  private final String reason;

  StockScan(Scan stock, String reason) {
    super(stock);
    this.reason = reason;
  }

  @Override
  public String description() {
    return "[NotAccelerated: " + reason + "] " + super.description();
  }
}
