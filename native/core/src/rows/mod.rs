//! Lays a batch out as Spark's `UnsafeRow`s.
//!
//! When rows go straight to a sort, a shuffle or a sink, Spark's generated code only copies each
//! value into a row. Doing that here, a column at a time, is several times cheaper.
//!
//! A row consists of 8-byte words: the null bits, one word for each field, and then a
//! variable-length tail. The tail holds strings and wide (128-bit) decimals, each padded to a word.
//! The field's own word holds the offset and length of such a value.
//!
//! Bytes and shorts are not supported, since a column holds them as ints. Java checks for that.

mod nested;
mod source;

use std::borrow::Cow;
use std::ops::Range;

use serac_kernels::Mask;

use self::nested::ColumnSlice;
use self::source::Source;
use crate::column::{Column, Flat};
use crate::error::invalid;
use crate::schema::{Field, decimal_len};
use crate::{Error, Result};

const WORD: usize = 8;
/// The target size of a block of rows, small enough to stay in the L2 cache between being written
/// and being read.
const BLOCK_WORDS: usize = (96 << 10) / WORD;
/// A wide decimal always occupies this many words of a row's tail, even when it is null.
const WIDE_WORDS: usize = 2;
/// Strings up to this length are copied with one fixed-size copy.
const SHORT_STRING: usize = 48;

/// A block of `UnsafeRow`s. Its buffers are reused for the next block.
#[derive(Default)]
pub struct UnsafeRows {
    words: Vec<u64>,
    /// Where each row starts, and where the last one ends, in words.
    starts: Vec<usize>,
    /// For each row, the index of the word at which its next variable-length value is written.
    tails: Vec<usize>,
    /// The mean size in words of the previous block's rows, used to estimate how many rows fit.
    row_words: usize,
}

fn too_large() -> Error {
    invalid!("a row is over 2 GB")
}

impl UnsafeRows {
    /// Lays out as many of `rows` as fit in a block, and at least one, and returns their number.
    /// Only the `picked` columns are included. `fields` gives the types of `columns`.
    pub fn fill(
        &mut self,
        columns: &[Column],
        fields: &[Field],
        picked: &[usize],
        rows: Range<usize>,
    ) -> Result<usize> {
        if let Some(missing) = picked.iter().find(|&&index| index >= columns.len()) {
            return Err(invalid!("the scan returned no column {missing}"));
        }
        self.free_huge_block();
        let mut candidates = rows
            .len()
            .min(BLOCK_WORDS / self.row_words.max(picked.len() + 2) + 1);
        // Nested values are serialized before the block's row count is known, and a dictionary may
        // repeat a huge value. Estimate their size first, and halve the candidates until they fit.
        let nested_bytes = |len: usize| -> usize {
            let nested = picked
                .iter()
                .filter(|&&index| nested::is_nested(&fields[index].kind));
            nested
                .map(|&index| nested::rough_bytes(&columns[index], rows.start..rows.start + len))
                .sum()
        };
        loop {
            match nested_bytes(candidates) {
                bytes if candidates > 1 && bytes > 2 * BLOCK_WORDS * WORD => candidates /= 2,
                bytes if bytes > i32::MAX as usize => return Err(too_large()),
                _ => break,
            }
        }
        let parts = picked.iter().map(|&index| {
            ColumnSlice::new(
                &columns[index],
                &fields[index].kind,
                rows.start..rows.start + candidates,
            )
        });
        self.lay_out(&parts.collect::<Result<Vec<_>>>()?, candidates, BLOCK_WORDS)
    }

    /// Frees the block if a huge row made it grow, since the budget covers such a row only for as
    /// long as its batch lasts.
    pub fn free_huge_block(&mut self) {
        if self.words.capacity() > 4 * BLOCK_WORDS {
            self.words = Vec::new();
        }
    }

    /// Lays out up to `candidates` rows, stopping before the first that would start past
    /// `max_words`. Returns the number of rows laid out.
    fn lay_out(
        &mut self,
        parts: &[ColumnSlice],
        candidates: usize,
        max_words: usize,
    ) -> Result<usize> {
        let leaves = parts
            .iter()
            .map(ColumnSlice::leaf)
            .collect::<Result<Vec<_>>>()?;
        let sources_of = |len: usize| -> Vec<_> {
            let pairs = parts.iter().zip(&leaves);
            pairs.map(|(part, leaf)| part.source(leaf, len)).collect()
        };
        let null_words = parts.len().div_ceil(64);
        let fixed_words = null_words + parts.len();
        self.starts.clear();
        self.starts.resize(candidates + 1, fixed_words);
        self.starts[0] = 0;
        sources_of(candidates)
            .iter()
            .for_each(|source| source.add_tail_words(&mut self.starts[1..]));
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        let len = self.starts[..candidates].partition_point(|&start| start <= max_words);
        self.starts.truncate(len + 1);
        if self.starts[len] * WORD > i32::MAX as usize {
            return Err(too_large());
        }
        self.row_words = self.starts[len] / len.max(1);

        let sources = sources_of(len);
        self.tails.clear();
        self.tails
            .extend(self.starts.iter().map(|start| start + fixed_words));
        self.words.clear();
        self.words.resize(self.starts[len], 0);

        for (field, source) in sources.iter().enumerate() {
            self.write(source, null_words + field);
            for row in source.nulls.iter().flat_map(Mask::ones) {
                self.words[self.starts[row] + field / 64] |= 1 << (field % 64);
            }
        }
        Ok(len)
    }

    /// The rows, end to end.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }

    /// Where each row starts in [`bytes`](Self::bytes), and where the last one ends.
    pub fn offsets(&self) -> impl Iterator<Item = i32> {
        self.starts.iter().map(|start| (start * WORD) as i32)
    }

    fn write(&mut self, source: &Source, slot: usize) {
        let Some(values) = source.values else { return };
        let Self {
            words,
            starts,
            tails,
            ..
        } = self;
        let (words, starts, tails) = (&mut words[..], &starts[..], &mut tails[..]);
        match values {
            Flat::Bits(bits) => {
                source.each(|row, at| words[starts[row] + slot] = bits.get(at).into())
            }
            Flat::Int32(v) => {
                source.each(|row, at| words[starts[row] + slot] = (v[at] as u32).into())
            }
            Flat::Int64(v) => source.each(|row, at| words[starts[row] + slot] = v[at] as u64),
            Flat::Int128(v) => {
                let pointer = |row: usize, len| pointer(tails[row] - starts[row], len);
                (0..source.len).for_each(|row| words[starts[row] + slot] = pointer(row, 0));
                source.each(|row, at| {
                    let len = write_wide(v[at], &mut words[tails[row]..][..WIDE_WORDS]);
                    words[starts[row] + slot] = pointer(row, len);
                });
                tails.iter_mut().for_each(|tail| *tail += WIDE_WORDS);
            }
            Flat::Bytes(strings) => {
                let (offsets, data) = (strings.offsets(), with_slack(strings.data()));
                source.each(|row, at| {
                    let (start, len) = (
                        offsets[at] as usize,
                        (offsets[at + 1] - offsets[at]) as usize,
                    );
                    write_string(&data[start..], len, &mut words[tails[row]..]);
                    words[starts[row] + slot] = pointer(tails[row] - starts[row], len);
                    tails[row] += len.div_ceil(WORD);
                });
            }
        }
    }
}

fn pointer(offset_words: usize, len: usize) -> u64 {
    ((offset_words * WORD) as u64) << 32 | len as u64
}

/// Pads the data of a small dictionary. Otherwise many of its strings would be too near the end of
/// the buffer for a fixed-size copy.
fn with_slack(data: &[u8]) -> Cow<'_, [u8]> {
    match data.len() <= 16 * SHORT_STRING {
        true => Cow::Owned([data, &[0; SHORT_STRING]].concat()),
        false => Cow::Borrowed(data),
    }
}

/// Copies the first `len` bytes of `source` to `out`, which must be zeroed.
#[inline(always)]
fn write_string(source: &[u8], len: usize, out: &mut [u64]) {
    static KEPT: [[u8; SHORT_STRING]; 2] = [[0xFF; SHORT_STRING], [0; SHORT_STRING]];
    let out: &mut [u8] = bytemuck::cast_slice_mut(out);
    match (
        source.first_chunk::<SHORT_STRING>(),
        out.first_chunk_mut::<SHORT_STRING>(),
    ) {
        // OR-ing in a masked, fixed-size block avoids branching on the length, and leaves the bytes
        // after the string unchanged.
        (Some(block), Some(out)) if len <= SHORT_STRING => {
            let kept = &KEPT.as_flattened()[SHORT_STRING - len..][..SHORT_STRING];
            *out = std::array::from_fn(|at| out[at] | block[at] & kept[at]);
        }
        _ => out[..len].copy_from_slice(&source[..len]),
    }
}

/// Writes the fewest big-endian bytes that hold `value`, and returns how many they are.
fn write_wide(value: i128, out: &mut [u64]) -> usize {
    let len = decimal_len(value);
    bytemuck::cast_slice_mut(out)[..len].copy_from_slice(&value.to_be_bytes()[16 - len..]);
    len
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serac_kernels::Strings;

    use super::*;
    use crate::column::Values;
    use crate::schema::{Primitive, Type};

    const LARGE: usize = 500_000;

    /// Fills a block from lists of these lengths, whose every element is one large string.
    fn fill(rows: &mut UnsafeRows, lengths: &[i64]) -> Result<usize> {
        let ends = lengths.iter().scan(0, |end, len| {
            *end += len;
            Some(*end)
        });
        let offsets: Vec<_> = std::iter::once(0).chain(ends).collect();
        let entry = Strings::from_parts(vec![0, LARGE as i64], vec![b'x'; LARGE]).unwrap();
        let elements = Box::new(Column::from(Values::Dictionary {
            keys: vec![0; offsets[lengths.len()] as usize],
            entries: Arc::new(Flat::Bytes(entry)),
        }));
        let element = Field::new(2, "element", Type::Primitive(Primitive::String));
        let field = Field::new(1, "list", Type::List(element.into()));
        let column = Values::List { offsets, elements }.into();
        rows.fill(&[column], &[field], &[0], 0..lengths.len())
    }

    #[test]
    fn large_values_after_small_ones_are_laid_out_one_at_a_time() {
        let mut rows = UnsafeRows::default();
        for _ in 0..20 {
            assert!(fill(&mut rows, &[0; 2048]).unwrap() > 1);
        }
        // Together these would take a terabyte.
        let lengths = [&[1][..], &[1000; 2047]].concat();
        assert_eq!(fill(&mut rows, &lengths).unwrap(), 1);
        assert_eq!(rows.bytes().len(), 5 * WORD + LARGE);
    }

    #[test]
    fn a_row_too_large_for_spark_is_refused_before_it_is_made() {
        let error = fill(&mut UnsafeRows::default(), &[2_000_000]).unwrap_err();
        assert_eq!(error.to_string(), "a row is over 2 GB");
    }
}
