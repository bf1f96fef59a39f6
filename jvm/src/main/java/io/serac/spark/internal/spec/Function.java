package io.serac.spark.internal.spec;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an {@link Expr.Call} computes. The Rust twin describes each function. */
public sealed interface Function {
  /** The functions that have no parameter. */
  enum Simple implements Function {
    AND,
    OR,
    NOT,
    IS_NULL,
    CASE,
    COALESCE,
    ASSERT_NOT_NULL,
    UNSCALED,
    NORMALIZE,
    STARTS_WITH,
    ENDS_WITH,
    CONTAINS,
    SUBSTRING,
    LENGTH
  }

  /** A comparison of two values of one type. */
  record Compare(Comparison op) implements Function {}

  /** Whether the argument is among these values of its type. */
  record In(List<Literal> values) implements Function {}

  /** Whether the argument is among these packed, little-endian 64-bit numbers. */
  record InLongs(Bytes numbers) implements Function {}

  /** Arithmetic on two numbers. */
  record Arithmetic(Operator op, EvalMode mode) implements Function {}

  /** A conversion that does not depend on a time zone. */
  record Cast(EvalMode mode) implements Function {}

  /** SQL's {@code LIKE}, with a pattern whose escapes Spark has checked. */
  record Like(String pattern, char escape) implements Function {}

  /** A part of a date, or of the reading of a wall clock. */
  record Extract(TimePart part) implements Function {}

  /** The start of the unit that an instant is in, or that a date is in if there is no zone. */
  record Truncate(TimeUnit unit, @Nullable Zone zone) implements Function {}

  /** What a wall clock in the zone reads at an instant. */
  record ToLocal(Zone zone) implements Function {}

  /** The first instant at which a wall clock in the zone has a reading. */
  record ToInstant(Zone zone) implements Function {}

  /** Spark's {@code xxhash64}. */
  record XxHash64(long seed) implements Function {}

  /** Whether a long may be in a bloom filter that Spark serialized. */
  record MightContain(Bytes filter) implements Function {}

  /** Iceberg's z-order key. */
  record Interleave(int textBytes, int keyBytes, int floatShift) implements Function {}

  /** The operator of a {@link Compare}. */
  enum Comparison {
    EQ,
    NULL_SAFE_EQ,
    LT,
    LT_EQ,
    GT,
    GT_EQ
  }

  /** The operator of an {@link Arithmetic}. */
  enum Operator {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    POSITIVE_REMAINDER
  }

  /** What Spark does with a result that its type cannot hold. The names are Spark's. */
  enum EvalMode {
    LEGACY,
    ANSI,
    TRY
  }

  /** What an {@link Extract} takes. */
  enum TimePart {
    YEAR,
    QUARTER,
    MONTH,
    WEEK_OF_YEAR,
    DAY_OF_YEAR,
    DAY_OF_MONTH,
    DAY_OF_WEEK,
    WEEK_DAY,
    HOUR,
    MINUTE,
    SECOND
  }

  /** What a {@link Truncate} keeps, from the longest unit to the shortest. */
  enum TimeUnit {
    YEAR,
    QUARTER,
    MONTH,
    WEEK,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    MILLISECOND
  }

  /**
   * The rules of a time zone.
   *
   * @param transitions the seconds since 1970 at which the offset changes, in ascending order
   * @param offsets the seconds that the clock is ahead of UTC: before the first transition, and
   *     after each
   * @param knownUntil the second from which {@code transitions} is incomplete
   */
  record Zone(List<Long> transitions, List<Integer> offsets, long knownUntil) {}
}
