//! Iceberg's partition transforms.
//!
//! A reader prunes files by the values that Iceberg's Java library computes. These must therefore
//! match it bit for bit, also where its integers overflow or it departs from the specification.

use std::borrow::Cow;

use chrono::{Datelike, NaiveDate};
use serac_kernels::Strings;

use crate::Result;
use crate::calendar::{MICROS_PER_SECOND, SECONDS_PER_DAY, SECONDS_PER_HOUR};
use crate::column::{Flat, Leaf};
use crate::encode::parse_uuid;
use crate::error::{internal, unsupported};
use crate::schema::{Primitive, decimal_bytes};
use crate::spec::Transform;

/// The Gregorian calendar repeats itself after this many years, which have this many days.
const CYCLE_YEARS: i64 = 400;
const CYCLE_DAYS: i64 = 146_097;

impl Transform {
    /// The type of the partition values for a column of type `source`.
    pub(crate) fn result_type(self, source: Primitive) -> Result<Primitive> {
        use Primitive::*;
        match (self, source) {
            (Self::Identity, _)
            | (Self::Truncate(_), Int | Long | Decimal { .. } | String | Binary) => Ok(source),
            (Self::Bucket(_), Int | Long | Decimal { .. } | Date | Timestamp { .. })
            | (Self::Bucket(_), String | Binary | Fixed(_) | Uuid)
            | (Self::Year | Self::Month | Self::Day, Date | Timestamp { .. })
            | (Self::Hour, Timestamp { .. }) => Ok(Int),
            _ => Err(unsupported!("a partition is {self:?} of a {source:?}")),
        }
    }

    /// The partition value of each row, or `None` if all are null. The value for a null row is
    /// arbitrary.
    pub(crate) fn apply(self, source: &Leaf, kind: Primitive) -> Result<Option<Flat>> {
        let Some(values) = source.flat() else {
            return Ok(None);
        };
        let values = as_iceberg_sees(values, source, kind)?;
        Ok(Some(match (self, &*values) {
            (Self::Identity, _) | (Self::Day, Flat::Int32(_)) => values.into_owned(),
            (Self::Bucket(count), values) => {
                let hashes = hashes(values, kind).into_iter();
                Flat::Int32(
                    hashes
                        .map(|hash| ((hash & i32::MAX as u32) % count) as i32)
                        .collect(),
                )
            }
            (Self::Truncate(width), values) => truncate(values, kind, width.get() as i32),
            (_, Flat::Int32(days)) => {
                let seconds = days.iter().map(|&day| i64::from(day) * SECONDS_PER_DAY);
                Flat::Int32(seconds.map(|second| self.units_at(second)).collect())
            }
            (_, Flat::Int64(micros)) => {
                let seconds = micros.iter().map(|&micro| second_of(micro));
                Flat::Int32(seconds.map(|second| self.units_at(second)).collect())
            }
            _ => return Err(internal!("{self:?} does not apply to a {kind:?}")),
        }))
    }

    /// The whole years, months, days or hours from 1970 to `second`. Like Java's, the cast wraps.
    fn units_at(self, second: i64) -> i32 {
        let day = second.div_euclid(SECONDS_PER_DAY);
        (match self {
            Self::Year => months_since_1970(day).div_euclid(12),
            Self::Month => months_since_1970(day),
            Self::Hour => second.div_euclid(SECONDS_PER_HOUR),
            _ => day,
        }) as i32
    }
}

/// The second that Iceberg assigns a timestamp to. For timestamps before 1970, Iceberg adds a
/// microsecond without carrying into the seconds, so the last microsecond of a second counts as
/// part of the previous second.
fn second_of(micros: i64) -> i64 {
    let is_misplaced = micros < 0 && micros.rem_euclid(MICROS_PER_SECOND) == MICROS_PER_SECOND - 1;
    micros.div_euclid(MICROS_PER_SECOND) - i64::from(is_misplaced)
}

/// The number of months from January 1970 to `day`. Dates can exceed the range of `chrono`, so
/// whole 400-year cycles are counted separately.
fn months_since_1970(day: i64) -> i64 {
    let date = NaiveDate::from_epoch_days(day.rem_euclid(CYCLE_DAYS) as i32).unwrap_or_default();
    let years = day.div_euclid(CYCLE_DAYS) * CYCLE_YEARS + i64::from(date.year() - 1970);
    years * 12 + i64::from(date.month0())
}

/// Converts values to the form that Iceberg transforms. Iceberg works on a decoded Java string or a
/// parsed UUID, not on the raw bytes that Spark holds.
fn as_iceberg_sees<'a>(
    values: Cow<'a, Flat>,
    source: &Leaf,
    kind: Primitive,
) -> Result<Cow<'a, Flat>> {
    let is_null = |row| {
        source
            .validity
            .as_ref()
            .is_some_and(|valid| !valid.get(row))
    };
    let changed: Strings = match (&*values, kind) {
        (Flat::Bytes(texts), Primitive::String) if !texts.data().is_ascii() => {
            texts.iter().map(replace_invalid_utf8).collect()
        }
        (Flat::Bytes(texts), Primitive::Uuid) => {
            let uuids = texts
                .iter()
                .enumerate()
                .map(|(row, text)| match is_null(row) {
                    true => Ok([0; 16]),
                    false => parse_uuid(text),
                });
            uuids.collect::<Result<_>>()?
        }
        _ => return Ok(values),
    };
    Ok(Cow::Owned(Flat::Bytes(changed)))
}

/// Replaces invalid UTF-8 as Java's decoder does. Java differs from `String::from_utf8_lossy` in
/// one case: an encoded surrogate becomes one replacement character, and not one for each byte.
fn replace_invalid_utf8(mut text: &[u8]) -> Cow<'_, [u8]> {
    let mut done = Vec::new();
    while let Err(error) = str::from_utf8(text) {
        let (valid, rest) = text.split_at(error.valid_up_to());
        let invalid_len = match rest {
            [0xED, 0xA0..=0xBF, 0x80..=0xBF, ..] => 3,
            [0xED, 0xA0..=0xBF, ..] => 2,
            _ => error.error_len().unwrap_or(rest.len()),
        };
        done.extend_from_slice(valid);
        done.extend_from_slice("\u{FFFD}".as_bytes());
        text = &rest[invalid_len..];
    }
    match done.is_empty() {
        true => Cow::Borrowed(text),
        false => Cow::Owned([&done, text].concat()),
    }
}

fn hashes(values: &Flat, kind: Primitive) -> Vec<u32> {
    let of_bytes = |bytes: &[u8]| mur3::murmurhash3_x86_32(bytes, 0);
    let of_long = |value: i64| match kind {
        Primitive::Decimal { .. } => of_bytes(&decimal_bytes(value.into())),
        _ => of_bytes(&value.to_le_bytes()),
    };
    match values {
        Flat::Bits(_) => Vec::new(),
        Flat::Int32(values) => values.iter().map(|&value| of_long(value.into())).collect(),
        Flat::Int64(values) => values.iter().map(|&value| of_long(value)).collect(),
        Flat::Int128(values) => values
            .iter()
            .map(|&v| of_bytes(&decimal_bytes(v)))
            .collect(),
        Flat::Bytes(strings) => strings.iter().map(of_bytes).collect(),
    }
}

fn truncate(values: &Flat, kind: Primitive, width: i32) -> Flat {
    // This is Java's formula, which overflows for the least values and for the largest widths.
    macro_rules! round_down {
        ($values:expr, $width:expr) => {
            ($values.iter())
                .map(|value| value.wrapping_sub((value % $width).wrapping_add($width) % $width))
                .collect()
        };
    }
    match values {
        Flat::Bits(_) => values.clone(),
        Flat::Int32(values) => Flat::Int32(round_down!(values, width)),
        Flat::Int64(values) => Flat::Int64(round_down!(values, i64::from(width))),
        Flat::Int128(values) => Flat::Int128(round_down!(values, i128::from(width))),
        Flat::Bytes(strings) => {
            let prefixes = strings.iter().map(|value| {
                let is_start =
                    |&at: &usize| kind != Primitive::String || !is_continuation(value[at]);
                let end = (0..value.len()).filter(is_start).nth(width as usize);
                &value[..end.unwrap_or(value.len())]
            });
            Flat::Bytes(prefixes.collect())
        }
    }
}

/// Whether a byte of UTF-8 is not the first of its character.
fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}
