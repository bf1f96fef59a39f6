//! Converts values from the form in which a file stores them to the form of the table's type.

mod pairs;

use parquet::basic::{TimeUnit, Type as Physical};
use parquet::schema::types::ColumnDescriptor;
use serac_kernels::{Mask, Strings, vectorized};

pub use self::pairs::StoredType;
use super::plain::{Layout, Plain};
use crate::Result;
use crate::calendar::{EPOCH_IN_JULIAN_MICROS, MICROS_PER_DAY};
use crate::column::Flat;
use crate::error::{corrupt, ensure, internal, unsupported};
use crate::schema::{Host, Primitive};

const MICROS_PER_MILLI: i128 = 1000;

/// How to read one Parquet column as one type: a change of layout, and then a change of unit.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    pub(super) layout: Layout,
    cast: Cast,
    /// The multiplier that converts each number to a finer unit of time or a greater decimal scale.
    factor: i128,
    /// The least and the greatest stored number that the target type can hold, or `None` if values
    /// need no range check.
    limits: Option<(i128, i128)>,
}

/// A change of physical representation, which is applied before any change of unit or scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cast {
    None,
    IntToLong,
    IntToDouble,
    IntegerToWideDecimal,
    FloatToDouble,
    Int96ToMicros,
    BigEndianToLong,
    BigEndianToWideDecimal,
    UuidToText,
}

impl Conversion {
    /// Finds the conversion from `column` to `target`. Fails as unsupported unless the reader of
    /// `host` is known to give the same values.
    pub fn new(column: &ColumnDescriptor, target: Primitive, host: Host) -> Result<Self> {
        let physical = column.physical_type();
        let mismatch = || {
            let (name, converted) = (column.path().string(), column.converted_type());
            unsupported!("column {name} is stored as {physical} ({converted}), not as {target:?}")
        };
        let stored = StoredType::of(column)
            .filter(|stored| stored.is_read_as(target, host))
            .ok_or_else(mismatch)?;
        let cast = Cast::between(physical, stored, target);
        let factor = match (stored, target) {
            (StoredType::Date, Primitive::Timestamp { .. }) => MICROS_PER_DAY.into(),
            (StoredType::Time(unit) | StoredType::Timestamp { unit, .. }, _)
                if unit == TimeUnit::MILLIS =>
            {
                MICROS_PER_MILLI
            }
            _ => 10i128
                .checked_pow(stored.added_digits(target).unwrap_or(0))
                .ok_or_else(mismatch)?,
        };
        let limits = match factor {
            1 => target.limits(),
            // A decimal that keeps to its stored precision fits the widened type too.
            _ => stored.limits().or_else(|| {
                let of_long = (i64::MIN.into(), i64::MAX.into());
                let (least, greatest) = target.limits().unwrap_or(of_long);
                Some((least / factor, greatest / factor))
            }),
        };
        Ok(Self {
            layout: match (Layout::of(column), cast) {
                (Layout::Fixed(16), Cast::BigEndianToWideDecimal) => Layout::Integer(16),
                (layout, _) => layout,
            },
            cast,
            factor,
            limits,
        })
    }

    /// Leaves the values as they are stored.
    pub fn none(column: &ColumnDescriptor) -> Self {
        Self::of_cast(Layout::of(column), Cast::None)
    }

    /// Reads Iceberg's single-value serialization of a `target`.
    pub fn of_literal(target: Primitive) -> Self {
        let (layout, cast) = match (target, target.width()) {
            (Primitive::Boolean, _) => (Layout::Bits, Cast::None),
            (Primitive::Decimal { .. }, Some(8)) => (Layout::LengthPrefixed, Cast::BigEndianToLong),
            (Primitive::Decimal { .. }, _) => {
                (Layout::LengthPrefixed, Cast::BigEndianToWideDecimal)
            }
            (Primitive::Uuid, _) => (Layout::Fixed(16), Cast::UuidToText),
            (_, Some(width)) => (Layout::Integer(width), Cast::None),
            (_, None) => (Layout::LengthPrefixed, Cast::None),
        };
        Self::of_cast(layout, cast)
    }

    fn of_cast(layout: Layout, cast: Cast) -> Self {
        Self {
            layout,
            cast,
            factor: 1,
            limits: None,
        }
    }

    /// Converts `stored`, and fails if the target type cannot hold one of the values.
    pub(super) fn apply(self, stored: Flat) -> Result<Flat> {
        let mut values = self.cast.apply(stored)?;
        match (self.limits, &mut values) {
            (None, _) => {}
            (Some(limits), Flat::Int32(numbers)) => scale(numbers, self.factor, limits)?,
            (Some(limits), Flat::Int64(numbers)) => scale(numbers, self.factor, limits)?,
            (Some(limits), Flat::Int128(numbers)) => scale(numbers, self.factor, limits)?,
            (Some(_), _) => return Err(internal!("limits on values that are not numbers")),
        }
        Ok(values)
    }

    /// Whether `stored`, a bound from statistics, is a number that the type cannot hold.
    pub fn overflows(self, stored: &[u8]) -> bool {
        self.limits.is_some() && self.apply_to_single(stored).is_err()
    }

    /// Converts one value that stands alone, as in statistics.
    pub fn apply_to_single(self, stored: &[u8]) -> Result<Flat> {
        let values = match self.layout {
            Layout::LengthPrefixed => Flat::Bytes(Strings::from_iter([stored])),
            Layout::Bits => Flat::Bits(Mask::filled(1, stored.iter().any(|&byte| byte != 0))),
            Layout::Integer(width) | Layout::Fixed(width) => {
                ensure!(
                    stored.len() == width,
                    "a value of {} bytes, expected {width}",
                    stored.len()
                );
                Plain::new(stored.to_vec().into(), self.layout).read_all(1)?
            }
        };
        self.apply(values)
    }

    /// Whether converted values sort as Parquet's statistics sort the stored ones.
    pub fn keeps_order(self) -> bool {
        // A writer may truncate a variable-length bound, which changes a decimal's magnitude.
        let may_be_cut = self.layout == Layout::LengthPrefixed && self.cast != Cast::None;
        self.cast != Cast::Int96ToMicros && !may_be_cut
    }

    /// Returns the bytes that the file would store for the first of `values`, to look up in a bloom
    /// filter, or `None` if the value may have several stored forms.
    ///
    /// A value that the column cannot hold may map to another value's bytes. That is safe, since a
    /// false match only keeps more rows.
    pub fn stored_form(self, values: &Flat) -> Option<Vec<u8>> {
        let number = match (self.cast, values) {
            (Cast::None, Flat::Bytes(strings)) => return Some(strings.get(0).to_vec()),
            (Cast::UuidToText, Flat::Bytes(strings)) => {
                let digits = strings.get(0).iter().filter(|&&c| c != b'-').copied();
                return hex::decode(digits.collect::<Vec<_>>()).ok();
            }
            (Cast::Int96ToMicros | Cast::IntToDouble, _) | (_, Flat::Bits(_) | Flat::Bytes(_)) => {
                return None;
            }
            #[expect(clippy::cast_possible_truncation, reason = "it is exact for a float")]
            (Cast::FloatToDouble, Flat::Int64(v)) => (f64::from_bits(v[0].cast_unsigned()) as f32)
                .to_bits()
                .into(),
            (_, Flat::Int32(v)) => v[0].into(),
            (_, Flat::Int64(v)) => v[0].into(),
            (_, Flat::Int128(v)) => v[0],
        };
        let number = number / self.factor;
        match self.layout {
            Layout::Integer(width @ ..=8) => Some(number.to_le_bytes()[..width].to_vec()),
            Layout::Integer(width) | Layout::Fixed(width @ ..=16) => {
                Some(number.to_be_bytes()[16 - width..].to_vec())
            }
            _ => None,
        }
    }
}

impl Cast {
    fn between(physical: Physical, stored: StoredType, target: Primitive) -> Self {
        use Physical::*;
        match (physical, target, target.width()) {
            (INT32, Primitive::Double, _) => Self::IntToDouble,
            (FLOAT, Primitive::Double, _) => Self::FloatToDouble,
            (INT32, _, Some(8)) => Self::IntToLong,
            (INT32 | INT64, _, Some(16)) => Self::IntegerToWideDecimal,
            (INT96, ..) => Self::Int96ToMicros,
            (BYTE_ARRAY | FIXED_LEN_BYTE_ARRAY, _, Some(8)) => Self::BigEndianToLong,
            (BYTE_ARRAY | FIXED_LEN_BYTE_ARRAY, _, Some(16)) => Self::BigEndianToWideDecimal,
            (_, Primitive::Uuid, _) if stored != StoredType::Text => Self::UuidToText,
            _ => Self::None,
        }
    }

    fn apply(self, stored: Flat) -> Result<Flat> {
        Ok(match (self, stored) {
            (Self::None, stored) => stored,
            (Self::IntToLong, Flat::Int32(v)) => Flat::Int64(map(&v, i64::from)),
            (Self::IntToDouble, Flat::Int32(v)) => {
                Flat::Int64(map(&v, |int| f64::from(int).to_bits().cast_signed()))
            }
            (Self::IntegerToWideDecimal, Flat::Int32(v)) => Flat::Int128(map(&v, i128::from)),
            (Self::IntegerToWideDecimal, Flat::Int64(v)) => Flat::Int128(map(&v, i128::from)),
            (Self::FloatToDouble, Flat::Int32(v)) => Flat::Int64(map(&v, |bits| {
                let float = f32::from_bits(bits.cast_unsigned());
                f64::from(float).to_bits().cast_signed()
            })),
            (Self::Int96ToMicros, Flat::Bytes(v)) => Flat::Int64(try_map(
                &v,
                int96_micros,
                "an INT96 timestamp is out of range",
            )?),
            (Self::BigEndianToLong, Flat::Bytes(v)) => Flat::Int64(decimals(&v)?),
            (Self::BigEndianToWideDecimal, Flat::Bytes(v)) => Flat::Int128(decimals(&v)?),
            (Self::BigEndianToWideDecimal, Flat::Int128(v)) => {
                Flat::Int128(map(&v, i128::swap_bytes))
            }
            (Self::UuidToText, Flat::Bytes(v)) => {
                Flat::Bytes(v.iter().map(uuid_text).collect::<Result<_>>()?)
            }
            (cast, _) => return Err(internal!("{cast:?} on values of another layout")),
        })
    }
}

/// Multiplies `numbers` by `factor`, once all are known to be within `limits`.
fn scale<T>(numbers: &mut [T], factor: i128, limits: (i128, i128)) -> Result<()>
where
    T: Copy + Ord + std::ops::MulAssign + TryFrom<i128>,
{
    let narrow = |wide| T::try_from(wide).map_err(|_| internal!("the limit {wide} is too wide"));
    let (least, greatest) = (narrow(limits.0)?, narrow(limits.1)?);
    // A fold with no early exit is one that the compiler vectorizes.
    let overflows = vectorized(|| {
        numbers
            .iter()
            .fold(false, |found, &n| found | (n < least) | (n > greatest))
    });
    ensure!(
        !overflows,
        "a stored number does not fit its column's type, expected {} to {}",
        limits.0,
        limits.1
    );
    if factor > 1 {
        let factor = narrow(factor)?;
        numbers.iter_mut().for_each(|number| *number *= factor);
    }
    Ok(())
}

fn map<T: Copy, U>(values: &[T], convert: impl Fn(T) -> U) -> Vec<U> {
    values.iter().map(|&value| convert(value)).collect()
}

fn try_map<T>(stored: &Strings, read: impl Fn(&[u8]) -> Option<T>, fault: &str) -> Result<Vec<T>> {
    let mut values = Vec::with_capacity(stored.len());
    for bytes in stored.iter() {
        values.push(read(bytes).ok_or_else(|| corrupt!("{fault}"))?);
    }
    Ok(values)
}

/// Converts an INT96 timestamp to microseconds since the epoch. It avoids nanoseconds, which
/// overflow 64 bits outside the years 1677 to 2262.
fn int96_micros(stored: &[u8]) -> Option<i64> {
    let nanos_of_day = i64::from_le_bytes(*stored.first_chunk()?);
    let julian_day = i32::from_le_bytes(*stored.last_chunk()?);
    let julian_micros =
        i128::from(julian_day) * i128::from(MICROS_PER_DAY) + i128::from(nanos_of_day / 1000);
    match i64::try_from(julian_micros) {
        // Spark's writer wraps around as it adds the epoch to a timestamp past the year 287,564.
        // Wrapping back gives the value that it wrote.
        Ok(micros) => Some(micros.wrapping_sub(EPOCH_IN_JULIAN_MICROS)),
        Err(_) => i64::try_from(julian_micros - i128::from(EPOCH_IN_JULIAN_MICROS)).ok(),
    }
}

fn decimals<T: TryFrom<i128>>(stored: &Strings) -> Result<Vec<T>> {
    let read = |bytes: &[u8]| {
        let (padding, digits) = bytes.split_at(bytes.len().saturating_sub(16));
        let sign = digits.first()?.cast_signed() >> 7;
        let wide = digits
            .iter()
            .fold(i128::from(sign), |v, &byte| v << 8 | i128::from(byte));
        T::try_from(wide)
            .ok()
            .filter(|_| padding.iter().all(|&byte| byte.cast_signed() == sign))
    };
    try_map(
        stored,
        read,
        "a stored decimal does not fit its column's type",
    )
}

fn uuid_text(stored: &[u8]) -> Result<[u8; 36]> {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    const PLACES: [usize; 16] = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
    ensure!(
        stored.len() == 16,
        "a UUID of {} bytes, expected 16",
        stored.len()
    );
    let mut text = [b'-'; 36];
    for (place, byte) in PLACES.into_iter().zip(stored) {
        text[place] = DIGITS[usize::from(byte >> 4)];
        text[place + 1] = DIGITS[usize::from(byte & 15)];
    }
    Ok(text)
}
