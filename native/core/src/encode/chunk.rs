//! Encodes one column chunk as pages, using a dictionary for as long as that saves space.

use std::borrow::Cow;
use std::ops::Range;

use parquet::basic::{Encoding, Type as Physical};
use parquet::bloom_filter::Sbbf;
use parquet::schema::types::ColumnDescPtr;
use serac_kernels::{Mask, Strings};

use super::dictionary::Dictionary;
use super::finished::{ClosedChunk, FinishedPages};
use super::page::{DataPage, frame_data, frame_dictionary};
use super::{Spill, Stored, Summary, delta, hybrid};
use crate::Result;
use crate::column::{Flat, Values};
use crate::schema::Primitive;
use crate::spec::{Codec, PageVersion};

/// How one column is written.
#[derive(Clone, Copy, Debug)]
pub struct ChunkOptions {
    pub stored: Stored,
    pub codec: Codec,
    pub page_version: PageVersion,
    pub page_bytes: usize,
    pub page_rows: usize,
    /// The size limit of the dictionary. Zero disables dictionary encoding.
    pub dictionary_bytes: usize,
    /// The definition level at which the outermost list or map is present, or zero without one.
    pub list_level: u8,
    pub statistics: bool,
    pub bloom_filter_bytes: Option<usize>,
}

/// The levels of a leaf column's entries. An entry is a value, a null or an empty list.
#[derive(Clone, Debug, Default)]
pub struct Entries {
    pub definition: Vec<u8>,
    /// The repetition levels, which are empty for a column that is not inside a list or map.
    pub repetition: Vec<u8>,
}

/// The page being filled. It holds either dictionary keys or plain values, never both.
struct OpenPage {
    entries: Entries,
    rows: usize,
    keys: Vec<u32>,
    values: Flat,
}

pub struct ChunkEncoder {
    column: ColumnDescPtr,
    options: ChunkOptions,
    page: OpenPage,
    /// `None` once new values are written plain.
    dictionary: Option<Dictionary>,
    /// Created only once the chunk falls back to plain encoding. If every page is
    /// dictionary-encoded, the dictionary already tells readers exactly which values are present.
    bloom_filter: Option<Sbbf>,
    finished: FinishedPages,
}

impl ChunkEncoder {
    pub fn new(column: ColumnDescPtr, options: ChunkOptions) -> Self {
        let kind = options.stored.kind;
        // Booleans and fixed-length values get no dictionary, as in parquet-java's version 1 pages.
        let has_dictionary = options.dictionary_bytes > 0
            && !matches!(
                options.stored.physical,
                Physical::BOOLEAN | Physical::FIXED_LEN_BYTE_ARRAY
            );
        Self {
            column,
            page: OpenPage::new(kind),
            dictionary: has_dictionary.then(|| Dictionary::new(no_values(kind))),
            bloom_filter: None,
            finished: FinishedPages::new(&options),
            options,
        }
    }

    pub fn options(&self) -> &ChunkOptions {
        &self.options
    }

    /// The bytes that the chunk would take, with the open page and the dictionary not yet
    /// compressed.
    pub fn size(&self) -> usize {
        self.finished.size()
            + self.page_size()
            + self.dictionary.as_ref().map_or(0, |dictionary| {
                self.options.stored.plain_size(&dictionary.entries)
            })
    }

    pub fn memory(&self) -> usize {
        let OpenPage {
            entries,
            keys,
            values,
            ..
        } = &self.page;
        let page = entries.definition.capacity()
            + entries.repetition.capacity()
            + keys.capacity() * 4
            + values.memory();
        let dictionary = self.dictionary.as_ref().map_or(0, Dictionary::memory);
        let bloom_filter = self
            .bloom_filter
            .as_ref()
            .and(self.options.bloom_filter_bytes);
        self.spillable() + page + dictionary + bloom_filter.unwrap_or(0)
    }

    /// The most that a few more entries can add to the encoder's memory, beyond their own size:
    /// each open buffer may double, and the bloom filter may be allocated.
    pub fn growth(&self) -> usize {
        let bloom_filter = self.options.bloom_filter_bytes.unwrap_or(0);
        let open = self.memory() - self.spillable();
        match self.bloom_filter {
            Some(_) => open - bloom_filter,
            None => open + bloom_filter,
        }
    }

    pub fn spillable(&self) -> usize {
        self.finished.memory()
    }

    /// The memory held for the footer and the page indexes, which [`memory`](Self::memory) does not
    /// include.
    pub fn metadata(&self) -> usize {
        self.finished.metadata()
    }

    /// The memory that ending the dictionary would free. This is zero if the column has a bloom
    /// filter, which would be allocated in the dictionary's place.
    pub fn dictionary_memory(&self) -> usize {
        match self.options.bloom_filter_bytes {
            Some(_) => 0,
            None => self.dictionary.as_ref().map_or(0, Dictionary::memory),
        }
    }

    /// Shrinks the bloom filter of a row group that ends early, which has far fewer values than the
    /// filter was sized for.
    pub fn shrink_bloom_filter(&mut self) {
        const FALSE_POSITIVES: f64 = 0.0001;
        self.bloom_filter
            .iter_mut()
            .for_each(|filter| filter.fold_to_target_fpp(FALSE_POSITIVES));
    }

    pub fn spill(&mut self, spill: &mut Spill) -> Result<()> {
        self.finished.spill(spill)
    }

    /// Appends whole rows. `values` has a value only for the entries that are neither a null nor an
    /// empty list.
    pub fn write(&mut self, entries: &Entries, values: &Values) -> Result<()> {
        let max_definition = self.column.max_def_level() as u8;
        let row_starts = Mask::from_values(&entries.repetition, |level| level == 0);
        let rows = if row_starts.is_empty() {
            entries.definition.len()
        } else {
            row_starts.count()
        };
        let bytes_per_row = self.plain_size(values).div_ceil(rows.max(1)).max(1);

        let (mut row, mut entry, mut value) = (0, 0, 0);
        while row < rows {
            let room = self.options.page_bytes.saturating_sub(self.page_size());
            let count = (rows - row)
                .min(self.options.page_rows - self.page.rows)
                .min(room.div_ceil(bytes_per_row).max(1));
            let entry_end = match row_starts.is_empty() {
                true => entry + count,
                false => row_starts.nth_one(entry, count).unwrap_or(row_starts.len()),
            };
            let definition = &entries.definition[entry..entry_end];
            let value_end =
                value + Mask::from_values(definition, |level| level == max_definition).count();

            self.append_values(values, value..value_end)?;
            self.page.entries.definition.extend(definition);
            self.page
                .entries
                .repetition
                .extend(entries.repetition.get(entry..entry_end).unwrap_or_default());
            self.page.rows += count;
            if self.page.rows >= self.options.page_rows
                || self.page_size() >= self.options.page_bytes
            {
                self.finish_page()?;
            }
            (row, entry, value) = (row + count, entry_end, value_end);
        }
        Ok(())
    }

    /// Ends the chunk, and leaves the encoder ready for the next row group's.
    pub fn close(&mut self) -> Result<ClosedChunk> {
        self.finish_page()?;
        self.finish_dictionary()?;
        let chunk = std::mem::replace(self, Self::new(self.column.clone(), self.options));
        chunk
            .finished
            .close(chunk.column, chunk.bloom_filter, &chunk.options)
    }

    /// Finishes the dictionary, so that the rest of the chunk uses plain encoding.
    pub fn end_dictionary(&mut self) -> Result<()> {
        self.finish_page()?;
        self.start_bloom_filter();
        self.finish_dictionary()
    }

    fn finish_dictionary(&mut self) -> Result<()> {
        let entries = self.dictionary.take().map(|dictionary| dictionary.entries);
        let Some(entries) = entries.filter(|entries| !entries.is_empty()) else {
            return Ok(());
        };
        self.add_to_bloom_filter(&entries);
        let mut body = Vec::new();
        self.options.stored.write_plain(&entries, &mut body);
        let ChunkOptions {
            page_version,
            codec,
            ..
        } = self.options;
        let page = frame_dictionary(entries.len(), body, page_version, codec)?;
        self.finished.set_dictionary(page);
        Ok(())
    }

    fn start_bloom_filter(&mut self) {
        if self.bloom_filter.is_none() {
            self.bloom_filter = self
                .options
                .bloom_filter_bytes
                .map(Sbbf::new_with_num_of_bytes);
        }
    }

    fn add_to_bloom_filter(&mut self, values: &Flat) {
        if let Some(filter) = &mut self.bloom_filter {
            self.options
                .stored
                .for_each_value(values, |value| filter.insert(value));
        }
    }

    fn page_size(&self) -> usize {
        size_of_val(&self.page.keys[..]) + self.options.stored.plain_size(&self.page.values)
    }

    fn plain_size(&self, values: &Values) -> usize {
        match values {
            Values::Flat(flat) => self.options.stored.plain_size(flat),
            Values::Dictionary { keys, entries } => {
                self.options
                    .stored
                    .plain_size(entries)
                    .div_ceil(entries.len().max(1))
                    * keys.len()
            }
            _ => 0,
        }
    }

    fn append_values(&mut self, values: &Values, range: Range<usize>) -> Result<()> {
        let stored = self.options.stored;
        let flat = || match values {
            Values::Flat(flat) if range.len() == flat.len() => Cow::Borrowed(flat),
            Values::Flat(flat) => Cow::Owned(flat.slice(range.clone())),
            Values::Dictionary { keys, entries } => {
                Cow::Owned(entries.gather(&keys[range.clone()]))
            }
            _ => Cow::Owned(no_values(stored.kind)),
        };
        if let Some(dictionary) = &mut self.dictionary {
            let known = dictionary.entries.len();
            let keys = match values {
                Values::Dictionary { keys, entries } => {
                    dictionary.translate(&keys[range.clone()], entries)?
                }
                _ => dictionary.intern(&flat())?,
            };
            if stored.plain_size(&dictionary.entries) <= self.options.dictionary_bytes {
                self.page.keys.extend(keys);
                return Ok(());
            }
            dictionary.entries = dictionary.entries.slice(0..known);
            self.end_dictionary()?;
        }
        match stored.needs_fixed_bytes() {
            true => self
                .page
                .values
                .append(&stored.to_fixed_bytes(flat().into_owned())?),
            false => self.page.values.append(&flat()),
        }
    }

    /// Finishes the open page early to free memory. If the page has keys, the dictionary is kept,
    /// since so few values cannot show whether it saves space.
    pub fn finish_page_early(&mut self) -> Result<()> {
        self.write_page(self.page.keys.is_empty())
    }

    fn finish_page(&mut self) -> Result<()> {
        self.write_page(true)
    }

    fn write_page(&mut self, may_drop_dictionary: bool) -> Result<()> {
        if self.page.rows == 0 {
            return Ok(());
        }
        let ChunkOptions {
            stored,
            codec,
            page_version,
            list_level,
            ..
        } = self.options;
        let mut page = std::mem::replace(&mut self.page, OpenPage::new(stored.kind));
        let entries = page.entries.definition.len();
        let nulls = entries - page.keys.len() - page.values.len();

        let mut body = Vec::new();
        if let Some(dictionary) = &self.dictionary {
            let width = hybrid::width_of(dictionary.entries.len().saturating_sub(1) as u32);
            body.push(width as u8);
            hybrid::encode(&page.keys, width, &mut body);
            let encoded = body.len() + stored.plain_size(&dictionary.entries);
            // Only the first page can drop the dictionary, and does so if plain encoding would be
            // no larger.
            if self.finished.size() > 0
                || !may_drop_dictionary
                || encoded < plain_size_of_keys(&page.keys, &dictionary.entries, stored)
            {
                page.values = used_entries(&page.keys, &dictionary.entries);
            } else {
                body.clear();
                page.values = dictionary.entries.gather(&page.keys);
                self.dictionary = None;
            }
        }
        let mut encoding = page_version.dictionary_encodings()[1];
        if self.dictionary.is_none() {
            encoding = write_values(&page.values, &self.options, &mut body);
            self.start_bloom_filter();
            self.add_to_bloom_filter(&page.values);
        }
        let parts = DataPage {
            entries,
            nulls,
            rows: page.rows,
            levels: [
                encode_levels(&page.entries.repetition, self.column.max_rep_level()),
                encode_levels(&page.entries.definition, self.column.max_def_level()),
            ],
            encoding,
            values: body,
        };
        let framed = frame_data(parts, page_version, codec)?;
        let mut summary = Summary::of(entries, nulls, &page.values, stored.kind);
        if list_level > 0 {
            let levels = page.entries.definition.iter();
            summary.null_lists = levels.filter(|&&level| level < list_level).count() as u64;
        }
        self.finished
            .push(framed, encoding, page.rows, summary, &self.options);
        Ok(())
    }
}

impl OpenPage {
    fn new(kind: Primitive) -> Self {
        Self {
            entries: Entries::default(),
            rows: 0,
            keys: Vec::new(),
            values: no_values(kind),
        }
    }
}

fn no_values(kind: Primitive) -> Flat {
    match kind.width() {
        Some(4) => Flat::Int32(Vec::new()),
        Some(8) => Flat::Int64(Vec::new()),
        Some(_) => Flat::Int128(Vec::new()),
        None if kind == Primitive::Boolean => Flat::Bits(Mask::default()),
        None => Flat::Bytes(Strings::default()),
    }
}

fn encode_levels(levels: &[u8], max: i16) -> Vec<u8> {
    let mut runs = Vec::new();
    if max > 0 {
        hybrid::encode(levels, hybrid::width_of(max as u32), &mut runs);
    }
    runs
}

/// Encodes values that have no dictionary, and returns the encoding.
fn write_values(values: &Flat, options: &ChunkOptions, out: &mut Vec<u8>) -> Encoding {
    use {
        PageVersion::V2,
        Physical::{BYTE_ARRAY, INT32, INT64},
    };
    match (options.page_version, options.stored.physical, values) {
        (V2, INT32, Flat::Int32(values)) => {
            let widened: Vec<_> = values.iter().map(|&value| value.into()).collect();
            delta::write_integers(&widened, i32::BITS, out);
        }
        (V2, INT32, Flat::Int64(values)) => delta::write_integers(values, i32::BITS, out),
        (V2, INT64, Flat::Int64(values)) => delta::write_integers(values, i64::BITS, out),
        (V2, BYTE_ARRAY, Flat::Bytes(strings)) => {
            delta::write_strings(strings, out);
            return Encoding::DELTA_BYTE_ARRAY;
        }
        _ => {
            options.stored.write_plain(values, out);
            return Encoding::PLAIN;
        }
    }
    Encoding::DELTA_BINARY_PACKED
}

fn plain_size_of_keys(keys: &[u32], entries: &Flat, stored: Stored) -> usize {
    match entries {
        Flat::Bytes(strings) => keys
            .iter()
            .map(|&key| 4 + strings.get(key as usize).len())
            .sum(),
        _ => keys.len() * stored.width.unwrap_or(0),
    }
}

/// Returns a page's values, from which its statistics are computed. Each string appears only once,
/// since strings are slow to compare.
fn used_entries(keys: &[u32], entries: &Flat) -> Flat {
    if !matches!(entries, Flat::Bytes(_)) {
        return entries.gather(keys);
    }
    let mut is_used = vec![false; entries.len()];
    keys.iter().for_each(|&key| is_used[key as usize] = true);
    entries.compress(&Mask::from_values(&is_used, |used| used))
}
