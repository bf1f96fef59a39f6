//! Casts variant values to a primitive type, where the cast cannot fail and needs no setting.

use serac_kernels::{Mask, Strings};

use super::binary::{Value, id};
use crate::Result;
use crate::column::{Column, Flat};
use crate::expr::nearest_double;
use crate::schema::Primitive;

const MAX_SCALE: u8 = 38;

/// Collects one column of cast values, in the order of their rows.
pub struct ExactValues {
    kind: Primitive,
    numbers: Vec<i128>,
    strings: Strings,
    validity: Mask,
}

impl ExactValues {
    pub fn new(kind: Primitive, len: usize) -> Self {
        Self {
            kind,
            numbers: Vec::new(),
            strings: Strings::with_capacity(0, 0),
            validity: Mask::filled(len, false),
        }
    }

    /// Takes `value` for `row`, unless Spark must cast it. Returns whether it was taken.
    pub fn offer(&mut self, row: usize, value: &[u8]) -> Result<bool> {
        let Value::Primitive(type_id, bytes) = Value::parse(value)? else {
            return Ok(false);
        };
        match (self.kind, type_id) {
            (_, id::NULL) => return Ok(true),
            // Spark replaces the bytes of a string that are not UTF-8.
            (Primitive::String, id::STRING) if str::from_utf8(bytes).is_ok() => {
                self.strings.push(bytes);
            }
            _ => match cast(type_id, bytes, self.kind) {
                Some(number) => self.numbers.push(number),
                None => return Ok(false),
            },
        }
        self.validity.fill(row..row + 1, true);
        Ok(true)
    }

    pub fn finish(self) -> Column {
        let values = match self.kind.width() {
            _ if self.kind.is_bytes() => Flat::Bytes(self.strings),
            Some(16) => Flat::Int128(self.numbers),
            _ => Flat::of_longs(self.numbers.iter().map(|&n| n as i64).collect(), self.kind),
        };
        Column {
            validity: Some(self.validity.clone()).filter(|validity| !validity.all()),
            ..values.spread(&self.validity).into()
        }
    }
}

/// The value as a `target` lies in memory, with a float as its bits.
fn cast(type_id: u8, bytes: &[u8], target: Primitive) -> Option<i128> {
    let (unscaled, scale) = match (type_id, target) {
        (id::TRUE | id::FALSE, Primitive::Boolean) => return Some((type_id == id::TRUE).into()),
        (id::FLOAT, Primitive::Float)
        | (id::DOUBLE, Primitive::Double)
        | (id::DATE, Primitive::Date)
        | (id::TIMESTAMP, Primitive::Timestamp { utc: true })
        | (id::TIMESTAMP_NTZ, Primitive::Timestamp { utc: false }) => return Some(signed(bytes)),
        (id::INT8..=id::INT64, _) => (signed(bytes), 0),
        (id::DECIMAL4..=id::DECIMAL16, _) => (signed(&bytes[1..]), bytes[0]),
        _ => return None,
    };
    let number = match target {
        Primitive::Byte | Primitive::Short if scale == 0 => unscaled,
        Primitive::Int if scale == 0 => i32::try_from(unscaled).ok()?.into(),
        Primitive::Long if scale == 0 => i64::try_from(unscaled).ok()?.into(),
        Primitive::Decimal { scale: wanted, .. } => {
            let added = u32::try_from(wanted - i32::from(scale)).ok()?;
            unscaled.checked_mul(10i128.checked_pow(added)?)?
        }
        // A longer decimal or a larger scale may be one that Spark refuses.
        Primitive::Double if i64::try_from(unscaled).is_ok() && scale <= MAX_SCALE => {
            (nearest_double(scale.into())(&unscaled)?.to_bits() as i64).into()
        }
        _ => return None,
    };
    let fits = |(least, greatest)| (least..=greatest).contains(&number);
    target.limits().is_none_or(fits).then_some(number)
}

/// Reads a little-endian integer of 1 to 16 bytes.
fn signed(bytes: &[u8]) -> i128 {
    let digits = bytes.iter().rev();
    let unsigned = digits.fold(0, |sum, &byte| sum << 8 | i128::from(byte));
    let unused = 128 - 8 * bytes.len();
    unsigned << unused >> unused
}
