//! Some rows as bytes, for a shuffle or a spill file.
//!
//! Both sides know the columns' shapes, so a piece has no schema and is small even for one row.
//! Integers and lengths are stored as their distance from the least, in as few whole bytes as the
//! greatest needs. That halves what the engine has to compress. Only the release that wrote a piece
//! reads it.

use bytemuck::{cast_slice, pod_collect_to_vec};
use bytes::BufMut;
use serac_kernels::{Mask, Strings};

use super::expanded::{Shape, misshapen};
use crate::column::{Column, ColumnSet, Flat, Values};
use crate::error::corrupt;
use crate::{Error, Result};

/// Replaces the contents of `out` with `rows`, whose columns are expanded.
pub fn write(rows: &ColumnSet, out: &mut Vec<u8>) -> Result<()> {
    out.clear();
    out.put_u64_le(
        rows.columns
            .iter()
            .map(Column::expanded_size)
            .sum::<usize>() as u64,
    );
    out.put_u64_le(rows.rows as u64);
    (rows.columns.iter()).try_for_each(|column| put_column(column, out))
}

/// The bytes that [`read`] will allocate.
pub fn expanded_size(piece: &[u8]) -> Result<usize> {
    Ok(Reader(piece).word()? as usize)
}

pub fn read(piece: &[u8], shapes: &[Shape]) -> Result<ColumnSet> {
    let mut reader = Reader(piece);
    let (_, rows) = (reader.word()?, reader.word()? as usize);
    let columns = reader.columns(shapes, rows)?;
    match reader.0 {
        [] => Ok(ColumnSet { rows, columns }),
        _ => Err(damaged()),
    }
}

fn put_column(column: &Column, out: &mut Vec<u8>) -> Result<()> {
    out.push(column.validity.is_some().into());
    if let Some(validity) = &column.validity {
        out.put_slice(cast_slice(validity.words()));
    }
    match &column.values {
        Values::Null(_) => {}
        Values::Flat(Flat::Bits(bits)) => out.put_slice(cast_slice(bits.words())),
        Values::Flat(Flat::Int32(values)) => put_numbers(values.iter().map(|&v| v.into()), out),
        Values::Flat(Flat::Int64(values)) => put_numbers(values.iter().copied(), out),
        Values::Flat(Flat::Int128(values)) => out.put_slice(cast_slice(values)),
        Values::Flat(Flat::Bytes(strings)) => {
            put_lengths(strings.offsets(), out);
            out.put_slice(strings.data());
        }
        Values::Struct { fields, .. } => {
            fields.iter().try_for_each(|field| put_column(field, out))?;
        }
        Values::List { offsets, elements } => {
            put_lengths(offsets, out);
            put_column(elements, out)?;
        }
        Values::Dictionary { .. } | Values::Constant { .. } => return Err(misshapen()),
    }
    Ok(())
}

fn put_lengths(offsets: &[i64], out: &mut Vec<u8>) {
    put_numbers(offsets.windows(2).map(|span| span[1] - span[0]), out);
}

fn put_numbers(values: impl ExactSizeIterator<Item = i64> + Clone, out: &mut Vec<u8>) {
    fn put<const N: usize>(values: impl ExactSizeIterator<Item = i64>, out: &mut Vec<u8>) {
        out.push(N as u8);
        let start = out.len();
        out.resize(start + N * values.len(), 0);
        for (slot, value) in out[start..].as_chunks_mut::<N>().0.iter_mut().zip(values) {
            slot.copy_from_slice(&value.to_le_bytes()[..N]);
        }
    }
    let widen = |(least, greatest): (i64, i64), value: i64| (least.min(value), greatest.max(value));
    let (least, greatest) = values.clone().fold((i64::MAX, i64::MIN), widen);
    out.put_i64_le(least);
    let distances = values.map(|value| value.wrapping_sub(least));
    match greatest.wrapping_sub(least) as u64 {
        0 => out.push(0),
        1..=0xFF => put::<1>(distances, out),
        0x100..=0xFFFF => put::<2>(distances, out),
        0x1_0000..=0xFFFF_FFFF => put::<4>(distances, out),
        _ => put::<8>(distances, out),
    }
}

/// The unread rest of a piece.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn columns(&mut self, shapes: &[Shape], len: usize) -> Result<Vec<Column>> {
        shapes.iter().map(|shape| self.column(shape, len)).collect()
    }

    fn column(&mut self, shape: &Shape, len: usize) -> Result<Column> {
        let has_nulls = self.bytes(1)? != [0];
        let validity = has_nulls.then(|| self.bits(len)).transpose()?;
        let values = match shape {
            Shape::Null => Values::Null(len),
            Shape::Flat(kind) => Values::Flat(match kind.width() {
                Some(4) => Flat::Int32(self.numbers(len, |value| value as i32)?),
                Some(8) => Flat::Int64(self.numbers(len, |value| value)?),
                Some(width) => Flat::Int128(pod_collect_to_vec(self.bytes(len * width)?)),
                None if kind.is_bytes() => {
                    let offsets = self.offsets(len)?;
                    let data = self.bytes(offsets[len] as usize)?.to_vec();
                    Flat::Bytes(Strings::from_parts(offsets, data).ok_or_else(damaged)?)
                }
                None => Flat::Bits(self.bits(len)?),
            }),
            Shape::Struct(shapes) => {
                let fields = self.columns(shapes, len)?;
                Values::Struct { len, fields }
            }
            Shape::List(shape) => {
                let offsets = self.offsets(len)?;
                let elements = self.column(shape, offsets[len] as usize)?.into();
                Values::List { offsets, elements }
            }
        };
        Ok(Column { values, validity })
    }

    fn offsets(&mut self, len: usize) -> Result<Vec<i64>> {
        let ends = self.numbers(len, |length| length)?.into_iter();
        let mut offsets = Vec::with_capacity(len + 1);
        let mut end = 0;
        offsets.push(end);
        offsets.extend(ends.map(|length| {
            end += length;
            end
        }));
        Ok(offsets)
    }

    fn numbers<T: Clone>(&mut self, len: usize, narrow: impl Fn(i64) -> T) -> Result<Vec<T>> {
        fn get<const N: usize, T>(bytes: &[u8], value: impl Fn(i64) -> T) -> Vec<T> {
            let widen = |slot: &[u8; N]| {
                let mut word = [0; 8];
                word[..N].copy_from_slice(slot);
                value(i64::from_le_bytes(word))
            };
            bytes.as_chunks().0.iter().map(widen).collect()
        }
        let (least, width) = (self.word()?, self.bytes(1)?[0]);
        let bytes = self.bytes(len * usize::from(width))?;
        let value = |distance| narrow(least.wrapping_add(distance));
        Ok(match width {
            0 => vec![value(0); len],
            1 => get::<1, T>(bytes, value),
            2 => get::<2, T>(bytes, value),
            4 => get::<4, T>(bytes, value),
            8 => get::<8, T>(bytes, value),
            _ => return Err(damaged()),
        })
    }

    fn bits(&mut self, len: usize) -> Result<Mask> {
        let words = self.bytes(len.div_ceil(64) * size_of::<u64>())?;
        Ok(Mask::from_words(pod_collect_to_vec(words), len))
    }

    fn word(&mut self) -> Result<i64> {
        let (word, rest) = self.0.split_first_chunk().ok_or_else(damaged)?;
        self.0 = rest;
        Ok(i64::from_le_bytes(*word))
    }

    fn bytes(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(damaged)
    }
}

fn damaged() -> Error {
    corrupt!("shuffled or spilled rows came back damaged")
}
