//! The lengths of time by which dates and timestamps are converted.

pub const SECONDS_PER_HOUR: i64 = 60 * 60;
pub const SECONDS_PER_DAY: i64 = 24 * SECONDS_PER_HOUR;
pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_DAY: i64 = SECONDS_PER_DAY * MICROS_PER_SECOND;

/// The start of 1970 in the Julian day count, from which an INT96 timestamp is measured.
pub const EPOCH_IN_JULIAN_MICROS: i64 = 2_440_588 * MICROS_PER_DAY;
