//! Arrays of primitive values, distinguished only by memory layout and not by logical type.

use std::ops::Range;

use serac_kernels::{Lane, Mask, Strings, compress, gather, spread};

use crate::Result;
use crate::error::internal;
use crate::schema::Primitive;

/// A run of primitive values. Floats are held as their bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flat {
    /// Booleans.
    Bits(Mask),
    /// Values of 4 bytes.
    Int32(Vec<i32>),
    /// Values of 8 bytes.
    Int64(Vec<i64>),
    /// Values of 16 bytes.
    Int128(Vec<i128>),
    /// Values of any length.
    Bytes(Strings),
}

/// Builds a `Flat` of the same layout, with one expression for all the fixed widths.
macro_rules! map_layout {
    ($flat:expr, $bits:pat => $from_bits:expr, $fixed:pat => $from_fixed:expr,
     $bytes:pat => $from_bytes:expr $(,)?) => {
        match $flat {
            Flat::Bits($bits) => Flat::Bits($from_bits),
            Flat::Int32($fixed) => Flat::Int32($from_fixed),
            Flat::Int64($fixed) => Flat::Int64($from_fixed),
            Flat::Int128($fixed) => Flat::Int128($from_fixed),
            Flat::Bytes($bytes) => Flat::Bytes($from_bytes),
        }
    };
}

impl Flat {
    /// Lays out values of `kind`, a type of up to 64 bits. Each must fit that type.
    pub(crate) fn of_longs(values: Vec<i64>, kind: Primitive) -> Self {
        match kind.width() {
            None => Self::Bits(Mask::from_values(&values, |value| value != 0)),
            Some(4) => Self::Int32(values.iter().map(|&value| value as i32).collect()),
            Some(_) => Self::Int64(values),
        }
    }

    /// Lays out floats or doubles.
    pub(crate) fn of_doubles(values: Vec<f64>, kind: Primitive) -> Self {
        match kind {
            Primitive::Float => Self::Int32(
                values
                    .iter()
                    .map(|&v| (v as f32).to_bits() as i32)
                    .collect(),
            ),
            _ => Self::Int64(bytemuck::cast_vec(values)),
        }
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        match self {
            Self::Bits(bits) => bits.len(),
            Self::Int32(values) => values.len(),
            Self::Int64(values) => values.len(),
            Self::Int128(values) => values.len(),
            Self::Bytes(strings) => strings.len(),
        }
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes allocated for the buffers, which may be more than the values fill.
    pub fn memory(&self) -> usize {
        match self {
            Self::Bits(_) => self.size(),
            Self::Int32(values) => values.capacity() * size_of::<i32>(),
            Self::Int64(values) => values.capacity() * size_of::<i64>(),
            Self::Int128(values) => values.capacity() * size_of::<i128>(),
            Self::Bytes(strings) => strings.memory(),
        }
    }

    /// The size in bytes of the result that [`gather`](Self::gather) would return for `keys`.
    pub fn gathered_size(&self, keys: &[u32]) -> usize {
        match self {
            Self::Bytes(strings) => keys.len() * size_of::<i64>() + strings.gathered_len(keys),
            _ => keys.len() * self.size().div_ceil(self.len().max(1)),
        }
    }

    /// The bytes that the values fill.
    pub fn size(&self) -> usize {
        match self {
            Self::Bits(bits) => size_of_val(bits.words()),
            Self::Int32(values) => size_of_val(&values[..]),
            Self::Int64(values) => size_of_val(&values[..]),
            Self::Int128(values) => size_of_val(&values[..]),
            Self::Bytes(strings) => size_of_val(strings.offsets()) + strings.data().len(),
        }
    }

    /// The values whose bit is set in `keep`.
    pub fn compress(&self, keep: &Mask) -> Self {
        map_layout!(self,
            bits => bits.compress(keep),
            values => compressed(values, keep),
            strings => strings.compress(keep),
        )
    }

    /// A copy of the values in `range`.
    pub fn slice(&self, range: Range<usize>) -> Self {
        map_layout!(self,
            bits => bits.slice(range),
            values => values[range].to_vec(),
            strings => strings.slice(range),
        )
    }

    /// Like [`gather`](Self::gather), for the keys of a dictionary. Null rows have key 0, and are
    /// skipped so that a long first entry is not copied once for each of them.
    pub(super) fn gather_valid(&self, keys: &[u32], validity: Option<&Mask>) -> Self {
        match (self, validity) {
            (Self::Bytes(_), Some(valid)) => self.gather(&compressed(keys, valid)).spread(valid),
            _ => self.gather(keys),
        }
    }

    /// The value for each key.
    pub fn gather(&self, keys: &[u32]) -> Self {
        map_layout!(self,
            bits => Mask::from_values(keys, |key| bits.get(key as usize)),
            values => gather(values, keys),
            strings => strings.gather(keys),
        )
    }

    /// Puts the values at the set indexes of `slots`, and zeros or empty strings at the others.
    pub fn spread(self, slots: &Mask) -> Self {
        map_layout!(self,
            bits => bits.deposit(slots),
            values => spread(&values, slots),
            strings => strings.spread(slots),
        )
    }

    /// Appends values of the same layout.
    pub fn append(&mut self, other: &Self) -> Result<()> {
        match (self, other) {
            (Self::Bits(bits), Self::Bits(more)) => bits.append(more),
            (Self::Int32(values), Self::Int32(more)) => values.extend(more),
            (Self::Int64(values), Self::Int64(more)) => values.extend(more),
            (Self::Int128(values), Self::Int128(more)) => values.extend(more),
            (Self::Bytes(strings), Self::Bytes(more)) => strings.append(more),
            _ => return Err(internal!("values of two layouts in one column")),
        }
        Ok(())
    }
}

pub(crate) fn compressed<T: Lane>(values: &[T], keep: &Mask) -> Vec<T> {
    let mut out = Vec::new();
    compress(values, keep, &mut out);
    out
}
