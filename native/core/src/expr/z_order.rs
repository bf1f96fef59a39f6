//! The key by which Iceberg sorts a z-order compaction: the bits of several columns, interleaved.

use serac_kernels::Strings;

use super::{Evaluated, Operand, Unsure};
use crate::calendar::MICROS_PER_SECOND;
use crate::column::{Column, Flat};
use crate::schema::Primitive;
use crate::spec::ZOrder;

/// One byte of each column must fit into a word.
pub const MAX_COLUMNS: usize = size_of::<u128>();
const NUMBER_BYTES: usize = size_of::<i64>();

/// One column as bytes that sort as its values do, with the same number for each row.
struct Ordered {
    bytes: Vec<u8>,
    width: usize,
}

/// The bytes that a row's key and its parts take.
pub fn row_memory(spec: &ZOrder, columns: usize) -> usize {
    spec.key_bytes + columns * spec.text_bytes.max(NUMBER_BYTES)
}

pub fn keys(spec: &ZOrder, columns: &[Operand]) -> Evaluated<Column> {
    let (rows, key_bytes) = (columns[0].len(), spec.key_bytes);
    let parts = columns.iter().map(|column| ordered(spec, column));
    let parts = parts.collect::<Evaluated<Vec<_>>>()?;
    let (mut keys, mut filled) = (vec![0; rows * key_bytes], 0);
    for depth in 0.. {
        let remaining: Vec<_> = parts.iter().filter(|part| part.width > depth).collect();
        let count = remaining.len().min(key_bytes - filled);
        if count == 0 {
            break;
        }
        let spread = spread_bits(remaining.len());
        for (row, key) in keys.chunks_exact_mut(key_bytes).enumerate() {
            let bits = |(column, part): (usize, &&Ordered)| {
                spread[usize::from(part.bytes[row * part.width + depth])] >> column
            };
            let word: u128 = remaining.iter().enumerate().map(bits).sum();
            key[filled..filled + count].copy_from_slice(&word.to_be_bytes()[..count]);
        }
        filled += count;
    }
    let offsets = (0..=rows).map(|row| (row * key_bytes) as i64).collect();
    let keys = Strings::from_parts(offsets, keys).ok_or(Unsure)?;
    Ok(Flat::Bytes(keys).into())
}

/// For each byte, a word that has its bits `stride` apart, from the highest bit down.
fn spread_bits(stride: usize) -> [u128; 256] {
    std::array::from_fn(|byte| {
        let bit = |index: usize| (byte as u128 >> (7 - index) & 1) << (127 - index * stride);
        (0..8).map(bit).sum()
    })
}

/// A null is all zeros.
fn ordered(spec: &ZOrder, column: &Operand) -> Evaluated<Ordered> {
    let (valid, texts) = (column.valid_rows(), column.texts());
    let width = texts.map_or(NUMBER_BYTES, |_| spec.text_bytes);
    let mut bytes = vec![0; column.len() * width];
    if let Some(texts) = texts {
        for row in valid.ones() {
            let prefix = prefix(texts.get(row), column.kind, width)?;
            bytes[row * width..][..prefix.len()].copy_from_slice(prefix);
        }
    } else if column.kind == Primitive::Boolean && !valid.all() {
        // Iceberg fails on a boolean that is null.
        return Err(Unsure);
    } else {
        let (numbers, slots) = (ordered_numbers(spec, column), bytes.as_chunks_mut().0);
        (valid.ones()).for_each(|row| slots[row] = numbers[row].to_be_bytes());
    }
    Ok(Ordered { bytes, width })
}

/// A string is cut between characters.
fn prefix(value: &[u8], kind: Primitive, width: usize) -> Evaluated<&[u8]> {
    let limit = value.len().min(width);
    if kind != Primitive::String || value[..limit].is_ascii() {
        return Ok(&value[..limit]);
    }
    let text = str::from_utf8(value).map_err(|_| Unsure)?;
    let end = (0..=limit).rfind(|&end| text.is_char_boundary(end));
    Ok(&value[..end.unwrap_or(0)])
}

fn ordered_numbers(spec: &ZOrder, column: &Operand) -> Vec<i64> {
    let each = |order: fn(i64) -> i64| column.longs().iter().copied().map(order).collect();
    match column.kind {
        Primitive::Boolean => each(|bit| (bit * 0x81) << 56),
        Primitive::Timestamp { utc: true } => {
            each(|micros| micros.div_euclid(MICROS_PER_SECOND) ^ i64::MIN)
        }
        Primitive::Float | Primitive::Double => {
            let order = |&value: &f64| {
                let bits = if value.is_nan() { f64::NAN } else { value }.to_bits() as i64;
                bits ^ (bits.wrapping_shr(spec.float_shift) | i64::MIN)
            };
            column.doubles().iter().map(order).collect()
        }
        _ => each(|number| number ^ i64::MIN),
    }
}
