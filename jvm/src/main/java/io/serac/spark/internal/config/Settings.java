package io.serac.spark.internal.config;

import io.serac.spark.internal.error.UnsupportedException;
import io.serac.spark.internal.error.UnsupportedException.Cause;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.SparkSession;

/**
 * A session's settings, as they were when a statement was planned.
 *
 * @param variants whether shredded variants, and paths into variants, are read natively
 * @param memoryMax the executor's budget in bytes, or zero for the default
 */
public record Settings(
    Setting.Strictness strict,
    int batchSize,
    boolean variants,
    boolean localIo,
    boolean directIo,
    long memoryMax,
    boolean retryOnStock,
    boolean untestedVersions,
    String included,
    String excluded)
    implements Serializable {
  /** The text that precedes the reason in a strict-mode error message. */
  public static final String STRICT_REASON = " cannot run natively: ";

  /**
   * Whether both Serac and one of its features are enabled. No other setting is parsed, so
   * switching Serac off works even when another setting is invalid.
   */
  public static boolean isEnabled(SparkSession session, Setting<Boolean> part) {
    return Setting.ENABLED.in(session) && part.in(session);
  }

  /** Whether Serac reads Iceberg's tables, which it may leave to Comet. */
  public static boolean readsIceberg(SparkSession session) {
    return isEnabled(session, Setting.READ) && !Comet.getsTheScans(session);
  }

  /** Throws {@link UnsupportedException} if the switch of a native path is off. */
  public static void requireSwitch(SparkSession session, Setting<Boolean> flag) {
    if (!flag.in(session)) {
      throw new UnsupportedException(
          UnsupportedException.Cause.USER_CHOICE, flag.key() + " is false");
    }
  }

  /**
   * Throws if {@code flag} is false. Procedures use this, since they have no stock implementation
   * to fall back to.
   */
  public static void require(SparkSession session, Setting<Boolean> flag) {
    if (!flag.in(session)) {
      throw new UnsupportedOperationException(flag.key() + " is false");
    }
  }

  public static Settings of(SparkSession session) {
    Setting.checkKeys(session);
    return new Settings(
        Setting.STRICT.in(session),
        Setting.BATCH_SIZE.in(session),
        Setting.VARIANT.in(session),
        Setting.LOCAL_IO.in(session),
        Setting.DIRECT_IO.in(session),
        Setting.MEMORY.in(session),
        Setting.RETRY_ON_STOCK.in(session),
        Setting.UNTESTED_VERSIONS.in(session),
        Setting.INCLUDED.in(session),
        Setting.EXCLUDED.in(session));
  }

  /** Whether the include and exclude lists leave no table to stock. */
  public boolean allowsAllTables() {
    return included.equals(Setting.INCLUDED.defaultValue()) && excluded.isEmpty();
  }

  /** These settings as they hold for the paths that only {@code strict=all} insists on. */
  public Settings forOptionalPaths() {
    return strict == Setting.Strictness.TRUE ? lenient() : this;
  }

  /** These settings without strict mode. */
  public Settings lenient() {
    return new Settings(
        Setting.Strictness.FALSE,
        batchSize,
        variants,
        localIo,
        directIo,
        memoryMax,
        retryOnStock,
        untestedVersions,
        included,
        excluded);
  }

  /**
   * Throws {@link UnsupportedException} unless the include and exclude lists allow the table.
   * {@code names} are all the names by which a list may refer to it.
   */
  public void requireTable(List<String> names) {
    TableLists.require(included, excluded, names);
  }

  /**
   * Throws {@link UnsupportedException} if this thread's task is a retry that should run on stock.
   */
  public void requireNativeAttempt() {
    if (retryOnStock && TaskContext.get().attemptNumber() > 0) {
      throw new UnsupportedException(
          Cause.USER_CHOICE, Setting.RETRY_ON_STOCK.key() + " is set, and the task failed before");
    }
  }

  /**
   * Checks that {@code work} may fall back to the stock code. Strict mode throws, unless the user
   * chose the fallback. A fallback that the installation causes is logged as a warning.
   */
  public void allowFallback(String work, UnsupportedException refusal) {
    if (strict != Setting.Strictness.FALSE && refusal.kind() != Cause.USER_CHOICE) {
      throw new UnsupportedOperationException(
          Setting.STRICT.key() + " is set, and " + work + STRICT_REASON + refusal.reason());
    } else if (refusal.kind() == Cause.INSTALLATION) {
      Warnings.once("Serac leaves work to stock, since " + refusal.reason());
    }
  }
}
