package io.serac.spark.internal.bridge;

/** The work is valid, but is left to the stock code. The message is the reason that users see. */
public final class UnsupportedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String reason;

  public UnsupportedException(String reason) {
    super(reason);
    this.reason = reason;
  }

  public String reason() {
    return reason;
  }
}
