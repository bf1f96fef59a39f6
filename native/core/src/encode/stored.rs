//! How each type is stored in Parquet, by Iceberg's specification. Spark's types are stored alike.

use parquet::basic::{LogicalType, TimeUnit, Type as Physical};
use parquet::schema::types::{PrimitiveTypeBuilder, Type};
use serac_kernels::Strings;

use crate::Result;
use crate::calendar::{EPOCH_IN_JULIAN_MICROS, MICROS_PER_DAY};
use crate::column::Flat;
use crate::error::{invalid, unsupported};
use crate::schema::{MAX_INT_DIGITS, MAX_LONG_DIGITS, Primitive};

/// A primitive type together with its physical representation in Parquet.
#[derive(Clone, Copy, Debug)]
pub struct Stored {
    pub kind: Primitive,
    pub physical: Physical,
    /// The size of a stored value in bytes, or `None` for booleans and variable-length values.
    pub width: Option<usize>,
}

impl Stored {
    /// An instant as the nanoseconds within its day, and then the Julian number of that day.
    pub const INT96: Self = Self {
        kind: Primitive::Timestamp { utc: true },
        physical: Physical::INT96,
        width: Some(12),
    };

    pub fn new(kind: Primitive) -> Self {
        use Primitive::*;
        let (physical, width) = match kind {
            Boolean => (Physical::BOOLEAN, None),
            Byte
            | Short
            | Int
            | Date
            | Decimal {
                precision: ..=MAX_INT_DIGITS,
                ..
            } => (Physical::INT32, Some(4)),
            Long
            | Time
            | TimestampNanos
            | Timestamp { .. }
            | Decimal {
                precision: ..=MAX_LONG_DIGITS,
                ..
            } => (Physical::INT64, Some(8)),
            Float => (Physical::FLOAT, Some(4)),
            Double => (Physical::DOUBLE, Some(8)),
            Decimal { precision, .. } => {
                let bits = 10u128.saturating_pow(precision.into()).ilog2() + 2;
                (
                    Physical::FIXED_LEN_BYTE_ARRAY,
                    Some(bits.div_ceil(8).min(16) as usize),
                )
            }
            String | Binary => (Physical::BYTE_ARRAY, None),
            Fixed(len) => (Physical::FIXED_LEN_BYTE_ARRAY, Some(len)),
            Uuid => (Physical::FIXED_LEN_BYTE_ARRAY, Some(16)),
        };
        Self {
            kind,
            physical,
            width,
        }
    }

    pub fn parquet_type(self, name: &str) -> Result<PrimitiveTypeBuilder<'_>> {
        let refusal = || unsupported!("column {name} has type {:?}", self.kind);
        let mut column = Type::primitive_type_builder(name, self.physical);
        if let (Physical::FIXED_LEN_BYTE_ARRAY, Some(width)) = (self.physical, self.width) {
            column = column.with_length(width.try_into().map_err(|_| refusal())?);
        }
        let annotation = match self.kind {
            _ if self.physical == Physical::INT96 => return Ok(column),
            Primitive::Byte => LogicalType::integer(8, true),
            Primitive::Short => LogicalType::integer(16, true),
            Primitive::Date => LogicalType::Date,
            Primitive::Timestamp { utc } => LogicalType::timestamp(utc, TimeUnit::MICROS),
            Primitive::String => LogicalType::String,
            Primitive::Uuid => LogicalType::Uuid,
            Primitive::Decimal { precision, scale } => {
                column = column.with_precision(precision.into()).with_scale(scale);
                LogicalType::decimal(scale, precision.into())
            }
            Primitive::Time | Primitive::TimestampNanos => return Err(refusal()),
            _ => return Ok(column),
        };
        Ok(column.with_logical_type(Some(annotation)))
    }

    /// Whether values must pass through [`to_fixed_bytes`](Self::to_fixed_bytes) before they are
    /// written.
    pub(super) fn needs_fixed_bytes(self) -> bool {
        matches!(self.kind, Primitive::Uuid | Primitive::Fixed(_))
    }

    /// Parses UUIDs into their 16 bytes, and checks the length of `fixed` values. The engine holds
    /// both as strings of arbitrary length.
    pub(super) fn to_fixed_bytes(self, values: Flat) -> Result<Flat> {
        match (self.kind, &values) {
            (Primitive::Uuid, Flat::Bytes(texts)) => Ok(Flat::Bytes(
                texts.iter().map(parse_uuid).collect::<Result<Strings>>()?,
            )),
            (Primitive::Fixed(len), Flat::Bytes(strings)) => {
                let misfit = strings.iter().map(<[u8]>::len).find(|&found| found != len);
                match misfit {
                    Some(found) => Err(invalid!("a value of {found} bytes is not a fixed[{len}]")),
                    None => Ok(values),
                }
            }
            _ => Ok(values),
        }
    }

    /// The number of bytes that [`write_plain`](Self::write_plain) appends for `values`.
    pub(super) fn plain_size(self, values: &Flat) -> usize {
        match (values, self.width) {
            (_, Some(width)) => values.len() * width,
            (Flat::Bytes(strings), None) => strings.data().len() + 4 * strings.len(),
            (_, None) => values.len().div_ceil(8),
        }
    }

    /// Appends `values` in Parquet's plain encoding.
    ///
    /// A decimal is cut to the low bytes that its stored width allows. If that loses digits, the
    /// chunk is never written, because closing it checks its bounds against the type.
    pub(super) fn write_plain(self, values: &Flat, out: &mut Vec<u8>) {
        out.reserve(self.plain_size(values));
        match (values, self.width) {
            (Flat::Bits(bits), _) => {
                out.extend(&bytemuck::cast_slice(bits.words())[..bits.len().div_ceil(8)])
            }
            (Flat::Int32(values), _) => out.extend_from_slice(bytemuck::cast_slice(values)),
            (Flat::Int64(values), Some(4)) => {
                #[expect(clippy::cast_possible_truncation, reason = "the chunk is checked")]
                out.extend(values.iter().flat_map(|&v| (v as i32).to_le_bytes()));
            }
            (Flat::Int64(values), Some(12)) => {
                for micros in values {
                    // Spark's own sum wraps, and its reader undoes that.
                    let micros = micros.wrapping_add(EPOCH_IN_JULIAN_MICROS);
                    out.extend((micros % MICROS_PER_DAY * 1000).to_le_bytes());
                    out.extend(&(micros / MICROS_PER_DAY).to_le_bytes()[..4]);
                }
            }
            (Flat::Int64(values), _) => out.extend_from_slice(bytemuck::cast_slice(values)),
            (Flat::Int128(values), width) => {
                let skipped = 16 - width.unwrap_or(16);
                values
                    .iter()
                    .for_each(|value| out.extend(&value.to_be_bytes()[skipped..]));
            }
            (Flat::Bytes(strings), Some(_)) => out.extend_from_slice(strings.data()),
            (Flat::Bytes(strings), None) => strings.write_prefixed(out),
        }
    }

    /// Calls `visit` with the bytes of each value, in the form that a bloom filter hashes.
    pub(super) fn for_each_value(self, values: &Flat, visit: impl FnMut(&[u8])) {
        match (values, self.width) {
            (Flat::Bytes(strings), _) => strings.iter().for_each(visit),
            (_, Some(width)) => {
                let mut plain = Vec::new();
                self.write_plain(values, &mut plain);
                plain.chunks_exact(width).for_each(visit);
            }
            (_, None) => {}
        }
    }
}

/// Parses a UUID, accepting what Java's `UUID.fromString` accepts: five groups of hex digits, which
/// may be shorter than usual.
pub fn parse_uuid(text: &[u8]) -> Result<[u8; 16]> {
    let parse = || {
        let mut groups = std::str::from_utf8(text)
            .ok()
            .filter(|text| text.len() <= 36)?
            .split('-');
        let value = [32, 16, 16, 16, 48]
            .into_iter()
            .try_fold(0u128, |value, bits| {
                let group = u128::try_from(i64::from_str_radix(groups.next()?, 16).ok()?).ok()?;
                Some(value << bits | group & ((1 << bits) - 1))
            })?;
        groups.next().is_none().then(|| value.to_be_bytes())
    };
    parse().ok_or_else(|| invalid!("Invalid UUID string: {}", String::from_utf8_lossy(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_decimals_take_the_fewest_bytes() {
        for precision in 19..=38 {
            let width = Stored::new(Primitive::Decimal {
                precision,
                scale: 0,
            })
            .width
            .unwrap();
            let holds = |bytes: usize| 10u128.pow(precision.into()) <= 1 << (8 * bytes - 1);
            assert!(
                holds(width) && !holds(width - 1),
                "{precision} digits in {width} bytes"
            );
        }
    }
}
