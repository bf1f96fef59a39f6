//! A cursor over the entries of one data page.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;
use serac_kernels::{Mask, compress};

use super::hybrid::Hybrid;
use super::plain::{Layout, Plain};
use super::{Decoded, transcode};
use crate::Result;
use crate::column::Flat;
use crate::error::{corrupt, ensure};

/// What to take from the entries that are read.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    pub values: bool,
    pub levels: bool,
}

pub struct DataPage {
    definition: Option<LevelStream>,
    repetition: Option<LevelStream>,
    values: PageValues,
    /// In a repeated column, the entries that begin a row. Elsewhere all do.
    row_starts: Option<Mask>,
    entries: usize,
    entries_read: usize,
    rows_left: usize,
    size: usize,
}

#[derive(Clone)]
struct LevelStream {
    levels: Hybrid,
    max: u32,
}

enum PageValues {
    Plain(Plain),
    Keys(Hybrid, Arc<Flat>),
}

impl DataPage {
    pub fn new(
        page: &Page,
        column: &ColumnDescriptor,
        layout: Layout,
        dictionary: impl FnOnce() -> Result<Arc<Flat>>,
    ) -> Result<Self> {
        let entries = page.num_values() as usize;
        let (repetition, definition, mut data) = split_levels(page, column)?;

        let mut row_starts = None;
        if let Some(mut stream) = repetition.clone() {
            let starts = row_starts.insert(Mask::default());
            let append =
                |block: &[u32]| starts.append(&Mask::from_values(block, |level| level == 0));
            stream.levels.read_blocks(entries, append)?;
        }
        let mut size = page.buffer().len();
        let values = match page.encoding() {
            Encoding::PLAIN => PageValues::Plain(Plain::new(data, layout)),
            Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY => {
                // A page of nulls alone may lack even the width.
                let width = data.try_get_u8().unwrap_or(0);
                PageValues::Keys(Hybrid::new(data, width.into())?, dictionary()?)
            }
            rare => {
                let count = count_values(&mut definition.clone(), entries)?;
                let plain = Plain::new(
                    transcode::to_plain(column, rare, data, count as u32)?,
                    layout,
                );
                size += plain.memory();
                PageValues::Plain(plain)
            }
        };
        let rows_left = row_starts.as_ref().map_or(entries, Mask::count);
        Ok(Self {
            definition,
            repetition,
            values,
            row_starts,
            entries,
            entries_read: 0,
            rows_left,
            size,
        })
    }

    /// The rows that begin in the rest of the page.
    pub fn rows_left(&self) -> usize {
        self.rows_left
    }

    pub fn memory(&self) -> usize {
        self.size
    }

    /// Whether the page opens with the rest of an earlier page's last row.
    pub fn continues_a_row(&self) -> bool {
        self.entries_in(0) > 0
    }

    /// Reads the rest of an earlier page's last row.
    pub fn read_continuation(&mut self, wanted: Wanted, out: &mut Decoded) -> Result<()> {
        self.read_entries(&Mask::filled(self.entries_in(0), true), wanted, out)
    }

    /// Reads `keep.len()` rows, and appends the kept ones.
    pub fn read(&mut self, keep: &Mask, wanted: Wanted, out: &mut Decoded) -> Result<()> {
        let entries = self.entries_in(keep.len());
        self.rows_left -= keep.len();
        let keep = match &self.row_starts {
            None => Cow::Borrowed(keep),
            Some(starts) => Cow::Owned(
                keep.stretch(&starts.slice(self.entries_read..self.entries_read + entries)),
            ),
        };
        self.read_entries(&keep, wanted, out)
    }

    /// Skips the rest of an earlier page's last row, if any, and then `rows` rows.
    pub fn skip(&mut self, rows: usize) -> Result<()> {
        let entries = self.entries_in(rows);
        self.rows_left -= rows;
        self.entries_read += entries;
        if let Some(repetition) = &mut self.repetition {
            repetition.levels.skip(entries)?;
        }
        let count = count_values(&mut self.definition, entries)?;
        self.values.skip(count)
    }

    /// The entries from here to the end of the next `rows` rows, or of the page.
    fn entries_in(&self, rows: usize) -> usize {
        self.row_starts.as_ref().map_or(rows, |starts| {
            starts
                .nth_one(self.entries_read, rows)
                .unwrap_or(self.entries)
                - self.entries_read
        })
    }

    fn read_entries(&mut self, keep: &Mask, wanted: Wanted, out: &mut Decoded) -> Result<()> {
        self.entries_read += keep.len();
        if let Some(repetition) = &mut self.repetition {
            read_kept(&mut repetition.levels, keep, &mut out.levels.repetition)?;
        }
        let kept_levels = wanted.levels.then_some(&mut out.levels.definition);
        let present = match &mut self.definition {
            Some(definition) => definition.read_presence(keep, kept_levels)?,
            None => None,
        };
        let keep = match present {
            Some(present) => {
                out.present.append(&present.compress(keep));
                Cow::Owned(keep.compress(&present))
            }
            None => {
                out.present.append_filled(keep.count(), true);
                Cow::Borrowed(keep)
            }
        };
        match &mut self.values {
            values if !wanted.values => values.skip(keep.len()),
            PageValues::Plain(plain) => plain.read(&keep, out.stored()?),
            PageValues::Keys(keys, dictionary) => read_kept(keys, &keep, out.keys(dictionary)?),
        }
    }
}

impl PageValues {
    fn skip(&mut self, count: usize) -> Result<()> {
        match self {
            Self::Plain(plain) => plain.skip(count),
            Self::Keys(keys, _) => keys.skip(count),
        }
    }
}

impl LevelStream {
    /// Reads `keep.len()` definition levels, and tells which entries have a value, or `None` if
    /// all have.
    fn read_presence(&mut self, keep: &Mask, kept: Option<&mut Vec<u32>>) -> Result<Option<Mask>> {
        let max = self.max;
        if self.levels.skip_repeats(max, keep.len())? {
            if let Some(kept) = kept {
                kept.resize(kept.len() + keep.count(), max);
            }
            return Ok(None);
        }
        let mut levels = Vec::new();
        self.levels.read(keep.len(), &mut levels)?;
        if let Some(kept) = kept {
            compress(&levels, keep, kept);
        }
        Ok(Some(Mask::from_values(&levels, |level| level == max)))
    }
}

/// Passes `entries` definition levels, and counts those that have a value.
fn count_values(definition: &mut Option<LevelStream>, entries: usize) -> Result<usize> {
    let Some(LevelStream { levels, max }) = definition else {
        return Ok(entries);
    };
    if levels.skip_repeats(*max, entries)? {
        return Ok(entries);
    }
    let mut count = 0;
    levels.read_blocks(entries, |block| {
        count += block.iter().filter(|&level| level == max).count()
    })?;
    Ok(count)
}

fn read_kept(source: &mut Hybrid, keep: &Mask, out: &mut Vec<u32>) -> Result<()> {
    if keep.all() {
        return source.read(keep.len(), out);
    }
    let mut all = Vec::new();
    source.read(keep.len(), &mut all)?;
    compress(&all, keep, out);
    Ok(())
}

/// Cuts a page into its repetition levels, its definition levels and its values.
fn split_levels(
    page: &Page,
    column: &ColumnDescriptor,
) -> Result<(Option<LevelStream>, Option<LevelStream>, Bytes)> {
    enum Framing {
        Length(u32),
        Encoded(Encoding),
    }
    let (repetition, definition) = match *page {
        Page::DataPage {
            rep_level_encoding,
            def_level_encoding,
            ..
        } => (
            Framing::Encoded(rep_level_encoding),
            Framing::Encoded(def_level_encoding),
        ),
        Page::DataPageV2 {
            rep_levels_byte_len,
            def_levels_byte_len,
            ..
        } => (
            Framing::Length(rep_levels_byte_len),
            Framing::Length(def_levels_byte_len),
        ),
        Page::DictionaryPage { .. } => return Err(corrupt!("a column has a second dictionary")),
    };
    let entries = page.num_values() as usize;
    let mut data = page.buffer().clone();
    let mut split = |framing: Framing, max: i16| {
        let max = max as u32;
        let width = u32::BITS - max.leading_zeros();
        let (len, is_hybrid) = match framing {
            Framing::Length(len) => (len as usize, true),
            Framing::Encoded(_) if max == 0 => (0, true),
            Framing::Encoded(Encoding::RLE) => {
                (data.try_get_u32_le().unwrap_or(u32::MAX) as usize, true)
            }
            #[expect(deprecated, reason = "old files have it")]
            Framing::Encoded(Encoding::BIT_PACKED) => {
                ((entries * width as usize).div_ceil(8), false)
            }
            Framing::Encoded(other) => return Err(corrupt!("a page has levels in {other}")),
        };
        ensure!(len <= data.len(), "a page ends within its levels");
        let bytes = data.split_to(len);
        let runs = if is_hybrid {
            bytes
        } else {
            transcode::to_hybrid(&bytes, width as usize, entries)
        };
        let levels = Hybrid::new(runs, width)?;
        Ok((max > 0).then_some(LevelStream { levels, max }))
    };
    let repetition = split(repetition, column.max_rep_level())?;
    let definition = split(definition, column.max_def_level())?;
    Ok((repetition, definition, data))
}
