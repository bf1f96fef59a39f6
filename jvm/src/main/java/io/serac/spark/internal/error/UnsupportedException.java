package io.serac.spark.internal.error;

/**
 * Thrown when work is valid but must be left to the stock code, that is, to Spark, Iceberg or Delta
 * without Serac. The message is the reason that users see.
 */
public final class UnsupportedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Why the work is left to stock. */
  public enum Cause {
    /** Serac lacks a feature, or memory. */
    MISSING_FEATURE,
    /** The installed jars are not compatible with each other, so the user gets a warning. */
    INSTALLATION,
    /** The user asked for stock, so strict mode allows the fallback. */
    USER_CHOICE
  }

  private final String reason;
  private final Cause kind;

  /**
   * Creates an exception with the cause {@link Cause#MISSING_FEATURE}. The native core calls this
   * constructor.
   */
  public UnsupportedException(String reason) {
    this(Cause.MISSING_FEATURE, reason);
  }

  public UnsupportedException(Cause kind, String reason) {
    super(reason);
    this.reason = reason;
    this.kind = kind;
  }

  /**
   * Creates the exception for a build of {@code product} in which a class or a member differs from
   * the official releases.
   */
  public static UnsupportedException changedBuild(String product, String difference) {
    return new UnsupportedException(
        Cause.INSTALLATION,
        "this build of %s is not supported (%s): use the project's own jar, on the same class path as this plugin's"
            .formatted(product, difference));
  }

  public String reason() {
    return reason;
  }

  public Cause kind() {
    return kind;
  }
}
