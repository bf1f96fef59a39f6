//! Turns structs, lists and maps into their bytes, which a row then holds as it does a string.
//!
//! A struct is a row. An array is its length, words of null bits, a slot for each element, and then
//! the bytes of its strings. A map is the size of its array of keys, that array, and one of values.

use std::borrow::Cow;
use std::ops::Range;

use serac_kernels::Strings;

use super::source::Source;
use super::{UnsafeRows, WIDE_WORDS, WORD, pointer, with_slack, write_wide};
use crate::column::{Column, Flat, Leaf, Values};
use crate::error::{Result, internal};
use crate::schema::{Field, Primitive, Type};

pub fn is_nested(kind: &Type) -> bool {
    matches!(kind, Type::Struct(_) | Type::List(_) | Type::Map(_))
}

/// About what these rows take, found without laying them out: their strings, and half a word a value.
pub fn rough_bytes(column: &Column, rows: Range<usize>) -> usize {
    let text = |strings: &Strings, range: Range<usize>| {
        (strings.offsets()[range.end] - strings.offsets()[range.start]) as usize
    };
    let is_valid = |&row: &usize| column.validity.as_ref().is_none_or(|valid| valid.get(row));
    let content = match &column.values {
        Values::Flat(Flat::Bytes(strings)) => text(strings, rows.clone()),
        Values::Dictionary { keys, entries } => match &**entries {
            Flat::Bytes(strings) => {
                let keys = rows.clone().filter(is_valid).map(|row| keys[row] as usize);
                keys.map(|key| text(strings, key..key + 1)).sum()
            }
            _ => 0,
        },
        Values::Constant { value, .. } => rows.len() * rough_bytes(value, 0..1),
        Values::Struct { fields, .. } => fields
            .iter()
            .map(|field| rough_bytes(field, rows.clone()))
            .sum(),
        Values::List { offsets, elements } => rough_bytes(
            elements,
            offsets[rows.start] as usize..offsets[rows.end] as usize,
        ),
        Values::Null(_) | Values::Flat(_) => 0,
    };
    content + rows.len() * WORD / 2
}

/// Some rows of a column, as primitives.
pub struct Part<'a> {
    column: Cow<'a, Column>,
    kind: &'a Type,
    first: usize,
}

impl<'a> Part<'a> {
    pub fn new(column: &'a Column, kind: &'a Type, rows: Range<usize>) -> Result<Self> {
        let spans = |offsets: &'a [i64]| &offsets[rows.start..=rows.end];
        let values = match (&column.values, kind) {
            (Values::Constant { value, .. }, _) if is_nested(kind) => Values::Constant {
                len: rows.len(),
                value: Part::new(value, kind, 0..1)?.column.into_owned().into(),
            },
            (Values::Struct { fields, .. }, Type::Struct(kinds)) => {
                structs(fields, kinds, rows.clone())?
            }
            (Values::List { offsets, elements }, Type::List(element)) => arrays(
                spans(offsets),
                std::slice::from_ref(&**elements),
                std::slice::from_ref(&**element),
            )?,
            (Values::List { offsets, elements }, Type::Map(parts)) => match &elements.values {
                Values::Struct { fields, .. } => arrays(spans(offsets), fields, &parts[..])?,
                _ => return Err(internal!("a map holds no pairs")),
            },
            _ => {
                return Ok(Self {
                    column: Cow::Borrowed(column),
                    kind,
                    first: rows.start,
                });
            }
        };
        let validity = column
            .validity
            .as_ref()
            .map(|validity| validity.slice(rows));
        Ok(Self {
            column: Cow::Owned(Column { values, validity }),
            kind,
            first: 0,
        })
    }

    pub fn leaf(&self) -> Result<Leaf<'_>> {
        Leaf::at(std::slice::from_ref(&*self.column), &[0])
    }

    /// The first `len` rows of its `leaf`.
    pub fn source<'b>(&self, leaf: &Leaf<'b>, len: usize) -> Source<'b> {
        Source::new(leaf, self.kind, self.first..self.first + len)
    }

    fn each(columns: &'a [Column], fields: &'a [Field], rows: Range<usize>) -> Result<Vec<Self>> {
        let pairs = columns.iter().zip(fields);
        pairs
            .map(|(column, field)| Self::new(column, &field.kind, rows.clone()))
            .collect()
    }

    /// The bytes of its slot in an array.
    fn slot_bytes(&self) -> usize {
        match self.kind {
            Type::Primitive(Primitive::Boolean) => 1,
            Type::Primitive(kind) if kind.width() == Some(4) => 4,
            _ => WORD,
        }
    }
}

fn binary(starts: &[usize], words: &[u64]) -> Result<Values> {
    let offsets = starts.iter().map(|start| (start * WORD) as i64).collect();
    let bytes = bytemuck::cast_slice(words).to_vec();
    let values =
        Strings::from_parts(offsets, bytes).ok_or_else(|| internal!("nested values overlap"))?;
    Ok(Values::Flat(Flat::Bytes(values)))
}

fn structs(columns: &[Column], fields: &[Field], rows: Range<usize>) -> Result<Values> {
    let mut block = UnsafeRows::default();
    block.lay_out(
        &Part::each(columns, fields, rows.clone())?,
        rows.len(),
        usize::MAX,
    )?;
    binary(&block.starts, &block.words)
}

/// For each span, the array of one column, or the map of two.
fn arrays(offsets: &[i64], columns: &[Column], fields: &[Field]) -> Result<Values> {
    let (first, rows) = (offsets[0], offsets.len() - 1);
    let bounds: Vec<_> = offsets
        .iter()
        .map(|offset| (offset - first) as usize)
        .collect();
    let parts = Part::each(columns, fields, first as usize..offsets[rows] as usize)?;
    let leaves = parts.iter().map(Part::leaf).collect::<Result<Vec<_>>>()?;
    let all = parts.iter().zip(&leaves).map(|(part, leaf)| Arrays {
        bounds: &bounds,
        source: part.source(leaf, bounds[rows]),
        slot_bytes: part.slot_bytes(),
    });
    let all: Vec<_> = all.collect();
    let sizes: Vec<_> = all.iter().map(Arrays::sizes).collect();

    let header = all.len() - 1;
    let mut starts = vec![0; rows + 1];
    for row in 0..rows {
        starts[row + 1] =
            starts[row] + header + sizes.iter().map(|sizes| sizes[row]).sum::<usize>();
    }
    let mut words = vec![0; starts[rows]];
    let mut places: Vec<_> = starts[..rows].iter().map(|start| start + header).collect();
    all[0].write(&places, &mut words);
    if let Some(values) = all.get(1) {
        for (place, keys) in places.iter_mut().zip(&sizes[0]) {
            words[*place - header] = (keys * WORD) as u64;
            *place += keys;
        }
        values.write(&places, &mut words);
    }
    binary(&starts, &words)
}

struct Arrays<'a> {
    /// Where each array's elements start in `source`, and where the last one's end.
    bounds: &'a [usize],
    source: Source<'a>,
    slot_bytes: usize,
}

impl Arrays<'_> {
    fn fixed_words(len: usize, slot_bytes: usize) -> usize {
        1 + len.div_ceil(64) + (len * slot_bytes).div_ceil(WORD)
    }

    /// The words of each array.
    fn sizes(&self) -> Vec<usize> {
        let mut tails = vec![0; self.source.len + 1];
        match self.source.values {
            // Unlike a row, an array gives a wide decimal only the words that it needs.
            Some(Flat::Int128(values)) => self.source.each(|row, at| {
                tails[row + 1] = write_wide(values[at], &mut [0; WIDE_WORDS]).div_ceil(WORD)
            }),
            _ => self.source.add_tail_words(&mut tails[1..]),
        }
        let mut sum = 0;
        for tail in &mut tails {
            sum += *tail;
            *tail = sum;
        }
        let size = |span: &[usize]| {
            Self::fixed_words(span[1] - span[0], self.slot_bytes) + tails[span[1]] - tails[span[0]]
        };
        self.bounds.windows(2).map(size).collect()
    }

    fn write(&self, places: &[usize], words: &mut [u64]) {
        match self.source.values {
            None => self.write_slots(self.slot_bytes, places, words, |_, _| (0, 0)),
            Some(Flat::Bits(bits)) => {
                self.write_slots(1, places, words, |at, _| (bits.get(at).into(), 0))
            }
            Some(Flat::Int32(values)) => {
                self.write_slots(4, places, words, |at, _| ((values[at] as u32).into(), 0))
            }
            Some(Flat::Int64(values)) => {
                self.write_slots(WORD, places, words, |at, _| (values[at] as u64, 0))
            }
            Some(Flat::Int128(values)) => self.write_slots(WORD, places, words, |at, tail| {
                let len = write_wide(values[at], tail.words);
                (pointer(tail.offset, len), len)
            }),
            Some(Flat::Bytes(strings)) => {
                let (offsets, data) = (strings.offsets(), with_slack(strings.data()));
                self.write_slots(
                    WORD,
                    places,
                    words,
                    #[inline(always)]
                    |at, tail| {
                        let len = (offsets[at + 1] - offsets[at]) as usize;
                        write_words(&data[offsets[at] as usize..], len, tail.words);
                        (pointer(tail.offset, len), len)
                    },
                )
            }
        }
    }

    /// `element` gives a value's slot, and how many bytes it wrote at the tail.
    #[inline(always)]
    fn write_slots(
        &self,
        slot_bytes: usize,
        places: &[usize],
        words: &mut [u64],
        element: impl Fn(usize, Tail) -> (u64, usize),
    ) {
        for (span, &place) in self.bounds.windows(2).zip(places) {
            let (array, len) = (&mut words[place..], span[1] - span[0]);
            let (slots, mut offset) = (1 + len.div_ceil(64), Self::fixed_words(len, slot_bytes));
            array[0] = len as u64;
            for (index, row) in (span[0]..span[1]).enumerate() {
                if self.source.is_null(row) {
                    array[1 + index / 64] |= 1 << (index % 64);
                    continue;
                }
                let (slot, bytes) = element(
                    self.source.place(row),
                    Tail {
                        offset,
                        words: &mut array[offset..],
                    },
                );
                array[slots + index * slot_bytes / WORD] |= slot << (index * slot_bytes % WORD * 8);
                offset += bytes.div_ceil(WORD);
            }
        }
    }
}

/// Writes the first `len` bytes of `source` to words that are zero. The blocks that a row's strings
/// are copied in would overlap here, and each would wait for the last.
#[inline(always)]
fn write_words(source: &[u8], len: usize, out: &mut [u64]) {
    let count = len.div_ceil(WORD);
    match source.as_chunks().0.get(..count) {
        Some(chunks) if count <= 4 => {
            for (index, &chunk) in chunks.iter().enumerate() {
                let excess = ((index + 1) * WORD).saturating_sub(len);
                out[index] = u64::from_le_bytes(chunk) & (u64::MAX >> (8 * excess));
            }
        }
        _ => bytemuck::cast_slice_mut(out)[..len].copy_from_slice(&source[..len]),
    }
}

/// Where an array's next string goes.
struct Tail<'a> {
    offset: usize,
    words: &'a mut [u64],
}
