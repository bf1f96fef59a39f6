//! From the form in which a file stores a value to the form that the table's type asks for.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::schema::types::ColumnDescriptor;
use serac_kernels::{Mask, Strings};

use super::plain::{Layout, Plain};
use crate::Result;
use crate::column::Flat;
use crate::error::{corrupt, ensure, internal, unsupported};
use crate::schema::{MAX_LONG_DIGITS, Primitive};

const MICROS_PER_DAY: i64 = 86_400_000_000;

/// How to read one Parquet column as one type.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    pub(super) layout: Layout,
    step: Step,
    /// The zeros that a decimal gains, where its scale was widened.
    added_digits: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    None,
    IntToLong,
    IntToDouble,
    DaysToMicros,
    IntegerToWideDecimal,
    FloatToDouble,
    MillisToMicros,
    Int96ToMicros,
    BigEndianToLong,
    BigEndianToWideDecimal,
    UuidToText,
}

impl Conversion {
    pub fn new(column: &ColumnDescriptor, target: Primitive) -> Result<Self> {
        use Physical::*;
        use Primitive::*;
        let (physical, converted) = (column.physical_type(), column.converted_type());
        let unit = time_unit(column);
        let is_decimal = converted == ConvertedType::DECIMAL;
        let overflows = matches!(converted, ConvertedType::UINT_32 | ConvertedType::UINT_64);
        let mismatch = || {
            let name = column.path().string();
            unsupported!("column {name} is stored as {physical} ({converted}), not as {target:?}")
        };
        let added_digits = added_digits(column, target);
        let step = match (target, physical) {
            (Decimal { precision, .. }, _) if added_digits.is_some() => {
                match (physical, precision <= MAX_LONG_DIGITS) {
                    (INT32, true) => Step::IntToLong,
                    (INT64, true) => Step::None,
                    (INT32 | INT64, false) => Step::IntegerToWideDecimal,
                    (_, true) => Step::BigEndianToLong,
                    (_, false) => Step::BigEndianToWideDecimal,
                }
            }
            _ if is_decimal || overflows => return Err(mismatch()),
            (Boolean, BOOLEAN) | (Int | Date, INT32) | (Float, FLOAT) | (Double, DOUBLE) => {
                Step::None
            }
            (String | Binary | Fixed(_), BYTE_ARRAY | FIXED_LEN_BYTE_ARRAY) => Step::None,
            (Long, INT64) if matches!(unit, None | Some(TimeUnit::NANOS)) => Step::None,
            (Long, INT32) if converted != ConvertedType::DATE => Step::IntToLong,
            (Double, FLOAT) => Step::FloatToDouble,
            (Double, INT32) if is_plain_integer(column) => Step::IntToDouble,
            (Timestamp { utc: false }, INT32) if converted == ConvertedType::DATE => {
                Step::DaysToMicros
            }
            (Timestamp { .. }, INT64) if matches!(unit, None | Some(TimeUnit::MICROS)) => {
                Step::None
            }
            (Timestamp { .. }, INT32 | INT64) if unit == Some(TimeUnit::MILLIS) => {
                Step::MillisToMicros
            }
            (Timestamp { .. }, INT96) => Step::Int96ToMicros,
            (Uuid, BYTE_ARRAY) if converted == ConvertedType::UTF8 => Step::None,
            (Uuid, BYTE_ARRAY | FIXED_LEN_BYTE_ARRAY) => Step::UuidToText,
            _ => return Err(mismatch()),
        };
        let layout = match (Layout::of(column), step) {
            (Layout::Fixed(16), Step::BigEndianToWideDecimal) => Layout::Integer(16),
            (layout, _) => layout,
        };
        Ok(Self {
            layout,
            step,
            added_digits: added_digits.unwrap_or(0),
        })
    }

    /// Leaves the values as they are stored.
    pub fn none(column: &ColumnDescriptor) -> Self {
        Self {
            layout: Layout::of(column),
            step: Step::None,
            added_digits: 0,
        }
    }

    /// Reads Iceberg's single-value serialization of a `target`.
    pub fn of_literal(target: Primitive) -> Self {
        let (layout, step) = match (target, target.width()) {
            (Primitive::Boolean, _) => (Layout::Bits, Step::None),
            (Primitive::Decimal { .. }, Some(8)) => (Layout::Prefixed, Step::BigEndianToLong),
            (Primitive::Decimal { .. }, _) => (Layout::Prefixed, Step::BigEndianToWideDecimal),
            (Primitive::Uuid, _) => (Layout::Fixed(16), Step::UuidToText),
            (_, Some(width)) => (Layout::Integer(width), Step::None),
            (_, None) => (Layout::Prefixed, Step::None),
        };
        Self {
            layout,
            step,
            added_digits: 0,
        }
    }

    pub(super) fn apply(self, stored: Flat) -> Result<Flat> {
        let mut values = self.apply_step(stored)?;
        match (&mut values, u32::from(self.added_digits)) {
            (_, 0) => {}
            (Flat::Int64(v), digits) => v
                .iter_mut()
                .for_each(|n| *n = n.saturating_mul(10i64.pow(digits))),
            (Flat::Int128(v), digits) => v
                .iter_mut()
                .for_each(|n| *n = n.saturating_mul(10i128.pow(digits))),
            _ => return Err(internal!("a decimal of another layout")),
        }
        Ok(values)
    }

    fn apply_step(self, stored: Flat) -> Result<Flat> {
        Ok(match (self.step, stored) {
            (Step::None, stored) => stored,
            (Step::IntToLong, Flat::Int32(v)) => Flat::Int64(map(&v, i64::from)),
            (Step::IntToDouble, Flat::Int32(v)) => {
                Flat::Int64(map(&v, |int| f64::from(int).to_bits() as i64))
            }
            (Step::DaysToMicros, Flat::Int32(v)) => Flat::Int64(map(&v, |days| {
                i64::from(days).saturating_mul(MICROS_PER_DAY)
            })),
            (Step::IntegerToWideDecimal, Flat::Int32(v)) => Flat::Int128(map(&v, i128::from)),
            (Step::IntegerToWideDecimal, Flat::Int64(v)) => Flat::Int128(map(&v, i128::from)),
            (Step::FloatToDouble, Flat::Int32(v)) => Flat::Int64(map(&v, |bits| {
                f64::from(f32::from_bits(bits as u32)).to_bits() as i64
            })),
            (Step::MillisToMicros, Flat::Int32(v)) => {
                Flat::Int64(map(&v, |ms| i64::from(ms) * 1000))
            }
            (Step::MillisToMicros, Flat::Int64(v)) => {
                Flat::Int64(map(&v, |ms| ms.wrapping_mul(1000)))
            }
            (Step::Int96ToMicros, Flat::Bytes(v)) => {
                Flat::Int64(v.iter().map(int96_micros).collect())
            }
            (Step::BigEndianToLong, Flat::Bytes(v)) => Flat::Int64(decimals(&v)?),
            (Step::BigEndianToWideDecimal, Flat::Bytes(v)) => Flat::Int128(decimals(&v)?),
            (Step::BigEndianToWideDecimal, Flat::Int128(v)) => {
                Flat::Int128(map(&v, i128::swap_bytes))
            }
            (Step::UuidToText, Flat::Bytes(v)) => {
                Flat::Bytes(v.iter().map(uuid_text).collect::<Result<_>>()?)
            }
            (step, _) => return Err(internal!("{step:?} on values of another layout")),
        })
    }

    /// Converts one value that stands alone, as in statistics.
    pub fn apply_to_single(self, stored: &[u8]) -> Result<Flat> {
        let values = match self.layout {
            Layout::Prefixed => Flat::Bytes(Strings::from_iter([stored])),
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
        // A writer may cut a bound short, which changes a decimal's magnitude.
        let may_be_cut = self.layout == Layout::Prefixed && self.step != Step::None;
        self.step != Step::Int96ToMicros && !may_be_cut
    }

    /// The only stored form of the first of `values`, for a bloom filter. `None` if there may be
    /// several.
    pub fn stored_form(self, values: &Flat) -> Option<Vec<u8>> {
        let number = match (self.step, values) {
            _ if self.added_digits > 0 => return None,
            (Step::None, Flat::Bytes(strings)) => return Some(strings.get(0).to_vec()),
            (Step::UuidToText, Flat::Bytes(strings)) => {
                let digits = strings.get(0).iter().filter(|&&c| c != b'-').copied();
                return hex::decode(digits.collect::<Vec<_>>()).ok();
            }
            (Step::Int96ToMicros | Step::IntToDouble | Step::DaysToMicros, _)
            | (_, Flat::Bits(_) | Flat::Bytes(_)) => return None,
            (Step::FloatToDouble, Flat::Int64(v)) => {
                (f64::from_bits(v[0] as u64) as f32).to_bits().into()
            }
            (Step::MillisToMicros, Flat::Int64(v)) => (v[0] / 1000).into(),
            (_, Flat::Int32(v)) => v[0].into(),
            (_, Flat::Int64(v)) => v[0].into(),
            (_, Flat::Int128(v)) => v[0],
        };
        match self.layout {
            Layout::Integer(width @ ..=8) => Some(number.to_le_bytes()[..width].to_vec()),
            Layout::Integer(width) | Layout::Fixed(width @ ..=16) => {
                Some(number.to_be_bytes()[16 - width..].to_vec())
            }
            _ => None,
        }
    }
}

/// How much greater the scale of `target` is than the column's, if it is a decimal that the column
/// may be read as.
fn added_digits(column: &ColumnDescriptor, target: Primitive) -> Option<u8> {
    let Primitive::Decimal { precision, scale } = target else {
        return None;
    };
    let (stored_precision, stored_scale) = match column.physical_type() {
        _ if column.converted_type() == ConvertedType::DECIMAL => {
            (column.type_precision(), column.type_scale())
        }
        Physical::INT32 if is_plain_integer(column) => (10, 0),
        Physical::INT64 if is_plain_integer(column) => (20, 0),
        _ => return None,
    };
    let added = u8::try_from(scale.checked_sub(stored_scale)?).ok()?;
    let is_same_scale = added == 0 && column.converted_type() == ConvertedType::DECIMAL;
    let fits = stored_precision.saturating_add(added.into()) <= precision.into();
    (is_same_scale || fits).then_some(added)
}

fn is_plain_integer(column: &ColumnDescriptor) -> bool {
    use ConvertedType::*;
    time_unit(column).is_none()
        && matches!(
            column.converted_type(),
            NONE | INT_8 | INT_16 | INT_32 | INT_64
        )
}

fn time_unit(column: &ColumnDescriptor) -> Option<TimeUnit> {
    match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Timestamp(timestamp)), _) => Some(timestamp.unit),
        (Some(LogicalType::Time(time)), _) => Some(time.unit),
        (_, ConvertedType::TIMESTAMP_MILLIS | ConvertedType::TIME_MILLIS) => Some(TimeUnit::MILLIS),
        (_, ConvertedType::TIMESTAMP_MICROS | ConvertedType::TIME_MICROS) => Some(TimeUnit::MICROS),
        _ => None,
    }
}

fn map<T: Copy, U>(values: &[T], convert: impl Fn(T) -> U) -> Vec<U> {
    values.iter().map(|&value| convert(value)).collect()
}

/// Goes straight to microseconds, since nanoseconds overflow outside the years 1677 to 2262.
fn int96_micros(stored: &[u8]) -> i64 {
    const JULIAN_DAY_OF_EPOCH: i64 = 2_440_588;

    let nanos_of_day = stored
        .first_chunk()
        .map_or(0, |&bytes| i64::from_le_bytes(bytes));
    let julian_day = stored
        .last_chunk()
        .map_or(0, |&bytes| i32::from_le_bytes(bytes));
    let days = i64::from(julian_day) - JULIAN_DAY_OF_EPOCH;
    days.wrapping_mul(MICROS_PER_DAY)
        .wrapping_add(nanos_of_day / 1000)
}

fn decimals<T: TryFrom<i128>>(stored: &Strings) -> Result<Vec<T>> {
    let mut values = Vec::with_capacity(stored.len());
    for bytes in stored.iter() {
        let (padding, digits) = bytes.split_at(bytes.len().saturating_sub(16));
        let sign = digits.first().map_or(0, |&byte| byte as i8 >> 7);
        let wide = digits
            .iter()
            .fold(i128::from(sign), |v, &byte| v << 8 | i128::from(byte));
        let value = T::try_from(wide)
            .ok()
            .filter(|_| padding.iter().all(|&b| b == sign as u8));
        values.push(value.ok_or_else(|| corrupt!("a decimal has more digits than its type"))?);
    }
    Ok(values)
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
